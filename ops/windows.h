// Internal: windows that slide along an axis, and the reduction that puts them back together.
#pragma once

#include <cstdint>

#include "core/array.h"
#include "ops/axes.h"
#include "ops/scalar.h"

namespace brazen {

// For sum, prod, max and min. Both keep the dtype.
Scalar identity_of(Op reduction, DType dtype);
Array reduce_with(Op reduction, const Array& x, const Axes& axes, bool keepdims = false);

// Element j of window i is at `start + i * step + j`, which may be out of range.
struct Sliding {
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t count = 1;
  std::int64_t length = 1;
};

// The windows along `axis + 1`: window i of row i along `axis`, or each of the only row.
Array skew(const Array& x, int axis, const Sliding& sliding, const Scalar& outside);

// `count` elements from `start` on, `step` apart, of which any may be out of range.
Array padded_slice(const Array& x, int axis, std::int64_t start, std::int64_t step,
                   std::int64_t count, const Scalar& outside);

// Combines the windows along `axis` and the next into one axis of `extent`. Each element of the
// result reads what lands on it, so this is an ordinary reduction. `step` is positive.
Array fold(Op reduction, const Array& windows, int axis, std::int64_t start, std::int64_t step,
           std::int64_t extent);

}  // namespace brazen
