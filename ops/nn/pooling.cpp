#include "ops/nn/pooling.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ops/custom.h"
#include "ops/index_arrays.h"
#include "ops/joining.h"
#include "ops/nn/floats.h"
#include "ops/nn/pool_windows.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/reductions.h"
#include "ops/views.h"
#include "ops/windows.h"

namespace brazen::nn {
namespace {

using PoolAxes = std::vector<PoolAxis>;

// Of the pooled axes, flattened. Of the narrow dtypes, only uint32 is counted in directly.
Array flat_positions(const PoolAxes& axes) {
  Shape shape;
  for (const PoolAxis& along : axes) shape.push_back(along.extent);
  const std::int64_t count = shape.element_count();
  const DType dtype = std::in_range<std::uint32_t>(count) ? DType::uint32 : DType::int64;
  return reshape(astype(coordinates(count, 0, 1), dtype), shape);
}

// The last axis has the costliest windows, so it comes last, when they are fewest. Its border comes
// first, so that what is stored on the way already has it.
Array reduce_windows(Op reduction, Array x, const PoolAxes& axes) {
  const Scalar outside = identity_of(reduction, x.dtype());
  PoolAxis last = axes.back();
  if (const std::int64_t width = std::exchange(last.padding, 0); width != 0) {
    std::vector<Padding> widths(x.ndim());
    widths.back() = {width, width};
    x = pad(x, widths, outside);
  }
  for (const PoolAxis& given : axes) {
    const PoolAxis& along = given.axis == last.axis ? last : given;
    x = along.uneven && reduction == Op::sum
            ? along.uneven->apply(x, along.axis)
            : reduce_with(reduction, along.windows(x, outside), along.axis + 1);
  }
  return x;
}

Array first_maxima(Array x, const PoolAxes& axes) {
  const Array all = flat_positions(axes);
  const std::int64_t nowhere = all.size();
  Array positions = broadcast_to(all, x.shape());
  for (const PoolAxis& along : axes) {
    const int within = along.axis + 1;
    const Array terms = along.windows(x, identity_of(Op::max, x.dtype()));
    x = max(terms, within);
    const Array wins = (terms == expand_dims(x, within)) | isnan(terms);
    positions = min(where(wins, along.windows(positions, nowhere), nowhere), within);
  }
  return positions;
}

// Each element reads the gradients of the windows that it has won. An axis is worked on as
// (strides, places in a stride, windows that reach it), so that no position is divided.
Array to_winners(Array gradient, Array winners, const Shape& shape, const PoolAxes& axes) {
  const DType dtype = winners.dtype();
  std::optional<Array> own;
  Shape whole_strides = shape;
  std::int64_t pitch = 1;
  for (const PoolAxis& along : std::views::reverse(axes)) {
    gradient = expand_dims(along.covering(gradient, 0), along.axis + 1);
    winners = expand_dims(along.covering(winners, 0), along.axis + 1);
    whole_strides[along.axis] = along.stride_count() * along.stride;
    Shape split = {along.stride_count(), along.stride};
    while (split.rank() < winners.ndim() - along.axis) split.push_back(1);
    const Array place = reshape(astype(coordinates(whole_strides[along.axis], 0, 1), dtype), split);
    own = own ? *own + place * pitch : place;
    pitch *= along.extent;
  }
  Array total = where(winners == own.value(), gradient, 0);
  for (int within = axes.front().axis + 2; within < total.ndim(); within += 2) {
    total = sum(total, within);
  }
  total = reshape(total, whole_strides);
  for (const PoolAxis& along : axes) total = part(total, along.axis, 0, along.extent);
  return total;
}

Array pool_maxima(const Operand& given, PoolAxes axes) {
  const Array x(given.node());
  const Array maxima = reduce_windows(Op::max, x, axes);
  auto rule = [axes = std::move(axes)](std::span<const Array> gradients,
                                       std::span<const Array> saved) {
    return std::vector<std::optional<Array>>{
        to_winners(gradients[0], first_maxima(saved[0], axes), saved[0].shape(), axes)};
  };
  return with_gradient({&maxima, 1}, {&x, 1}, {&x, 1}, std::move(rule), given.site())[0];
}

Array pool_indices(const Operand& x, const PoolAxes& axes) {
  return astype(first_maxima(Array(x.node()), axes), DType::int64);
}

// For each window, how many of its positions count. It is 0-d if all have as many.
Array term_counts(const PoolAxis& along, int rank, bool counts_padding, DType dtype) {
  if (along.uneven) return astype(1, dtype);  // its taps have the weights of a mean
  const std::int64_t low = counts_padding ? -along.padding : 0;
  const std::int64_t high = along.extent - low;
  const std::int64_t last_end = (along.count - 1) * along.stride - along.padding + along.kernel;
  if (low == -along.padding && last_end <= high) return astype(along.kernel, dtype);
  const Array start = coordinates(along.count, along.axis, rank) * along.stride - along.padding;
  return astype(minimum(start + along.kernel, high) - maximum(start, low), dtype);
}

Array pool_means(const Operand& x, const PoolAxes& axes, const PoolOptions& options) {
  const Array totals = reduce_windows(Op::sum, widened(x), axes);
  if (options.divisor) return narrowed(totals / *options.divisor, x);
  Array divisor = astype(1, totals.dtype());
  for (const PoolAxis& along : axes) {
    divisor = divisor * term_counts(along, x.ndim(), options.count_include_pad, totals.dtype());
  }
  return narrowed(totals / divisor, x);
}

}  // namespace

Array max_pool(const Operand& x, int rank, const PoolOptions& options) {
  const Recording recording("max_pool", x.site());
  return recording.finish(pool_maxima(x, sliding_axes(x.shape(), rank, options)));
}

Array max_pool_indices(const Operand& x, int rank, const PoolOptions& options) {
  const Recording recording("max_pool", x.site());
  return recording.finish(pool_indices(x, sliding_axes(x.shape(), rank, options)));
}

Array avg_pool(const Operand& x, int rank, const PoolOptions& options) {
  const Recording recording("avg_pool", x.site());
  if (options.divisor == 0) fail<ValueError>("the divisor cannot be 0");
  const PoolAxes axes = sliding_axes(x.shape(), rank, options);
  if (std::ranges::any_of(axes, [](const PoolAxis& along) { return along.dilation != 1; })) {
    fail<ValueError>("only max_pool has a dilation, got {}", to_string(options.dilation));
  }
  return recording.finish(pool_means(x, axes, options));
}

Array adaptive_max_pool(const Operand& x, const Shape& size) {
  const Recording recording("adaptive_max_pool", x.site());
  return recording.finish(pool_maxima(x, adaptive_axes(x.shape(), size)));
}

Array adaptive_max_pool_indices(const Operand& x, const Shape& size) {
  const Recording recording("adaptive_max_pool", x.site());
  return recording.finish(pool_indices(x, adaptive_axes(x.shape(), size)));
}

Array adaptive_avg_pool(const Operand& x, const Shape& size) {
  const Recording recording("adaptive_avg_pool", x.site());
  const PoolAxes axes = adaptive_axes(x.shape(), size);
  if (std::ranges::max(size) > 1) return recording.finish(pool_means(x, axes, {}));
  // One long row fills vectors that several short ones would not.
  Shape shape = x.shape();
  for (const PoolAxis& along : axes) shape[along.axis] = 1;
  const Array means = mean(flatten(widened(x), axes.front().axis), -1);
  return recording.finish(narrowed(reshape(means, shape), x));
}

}  // namespace brazen::nn
