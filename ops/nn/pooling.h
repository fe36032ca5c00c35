// Pooling over the last 1, 2 or 3 axes, which follow one of channels and perhaps one of samples.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen::nn {

// A Shape here has one number for all pooled axes, or one for each.
struct PoolOptions {
  Shape kernel;
  Shape stride{};       // the kernel's, if empty
  Shape padding = {0};  // at both ends; at most half a window
  Shape dilation = {1};
  bool ceil_mode = false;  // whether a last window may hang over the end
  // Of avg_pool: whether padding counts among the terms, or else what to divide by.
  bool count_include_pad = true;
  std::optional<std::int64_t> divisor{};
};

// NaN wins. The gradient goes to the first maximum of each window.
Array max_pool(const Operand& x, int rank, const PoolOptions& options);
// Where that maximum is, as an int64 position among the pooled axes, flattened.
Array max_pool_indices(const Operand& x, int rank, const PoolOptions& options);
Array avg_pool(const Operand& x, int rank, const PoolOptions& options);

// With windows that cover the last axes evenly and give them this size.
Array adaptive_max_pool(const Operand& x, const Shape& size);
Array adaptive_max_pool_indices(const Operand& x, const Shape& size);
Array adaptive_avg_pool(const Operand& x, const Shape& size);

}  // namespace brazen::nn
