// The arguments of the kernels that are not generated, which are the same on every device.
#pragma once

#include <cstdint>

#include "core/dtype.h"

namespace brazen {

// Element k of run r goes to `offsets[r] + start + k * step`. With no offsets there is one run.
struct PutLayout {
  DType dtype;
  std::int64_t runs = 1;
  std::int64_t run_length;
  std::int64_t start = 0;
  std::int64_t step = 1;
  const std::int64_t* offsets = nullptr;
  bool may_coincide = false;  // then runs take effect in order
  bool adds = false;
};

// A dense array of these three extents, scanned along the middle one.
struct ScanLayout {
  DType dtype;
  bool multiplies;
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

}  // namespace brazen
