// Internal: the windows that a pooling lays over each axis.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ops/nn/pooling.h"
#include "ops/nn/taps.h"

namespace brazen::nn {

struct PoolAxis {
  int axis;
  std::int64_t extent;
  std::int64_t count;  // of windows
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
  std::optional<Taps> uneven{};  // in place of the four above

  std::int64_t span() const { return (kernel - 1) * dilation + 1; }
  std::int64_t stride_count() const { return (extent - 1) / stride + 1; }

  // The axis of the input gives way to the windows, and then to the elements of each.
  Array windows(const Array& x, const Scalar& outside) const;
  // The axis of a result gives way to the input's strides, and then to the windows that reach each.
  Array covering(const Array& y, const Scalar& outside) const;
};

// These throw ValueError.
std::vector<PoolAxis> sliding_axes(const Shape& x, int rank, const PoolOptions& options);
std::vector<PoolAxis> adaptive_axes(const Shape& x, const Shape& size);

}  // namespace brazen::nn
