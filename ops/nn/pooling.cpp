#include "ops/nn/pooling.h"

#include <ranges>
#include <utility>

#include "ops/custom.h"
#include "ops/index_arrays.h"
#include "ops/nn/floats.h"
#include "ops/nn/pool_windows.h"
#include "ops/operators.h"
#include "ops/reductions.h"
#include "ops/views.h"
#include "ops/windows.h"

namespace brazen::nn {
namespace {

using PoolAxes = std::vector<PoolAxis>;

// Every pooled axis of `x`, which may lack those before them, becomes two.
Array expanded(Array x, const PoolAxes& axes, decltype(&PoolAxis::windows) expand,
               const Scalar& outside) {
  int at = x.ndim();
  for (const PoolAxis& along : std::views::reverse(axes)) x = (along.*expand)(x, --at, outside);
  return x;
}

// The second of each two.
Axes inner_axes(const PoolAxes& axes) {
  Shape inner;
  for (int which = 0; which < std::ssize(axes); ++which) inner.push_back(-1 - 2 * which);
  return Axes(inner);
}

Array flat_positions(const PoolAxes& axes) {
  Shape shape;
  for (const PoolAxis& along : axes) shape.push_back(along.extent);
  const std::int64_t count = shape.element_count();
  const DType dtype = std::in_range<std::int32_t>(count) ? DType::int32 : DType::int64;
  return reshape(astype(coordinates(count, 0, 1), dtype), shape);
}

Array windows_for_max(const Array& x, const PoolAxes& axes) {
  return expanded(x, axes, &PoolAxis::windows, identity_of(Op::max, x.dtype()));
}

Array first_maxima(const Array& x, const Array& maxima, const PoolAxes& axes) {
  const Array positions = flat_positions(axes);
  const Array terms = windows_for_max(x, axes);
  const Array wins = (terms == expand_dims(maxima, inner_axes(axes))) | isnan(terms);
  const std::int64_t nowhere = positions.size();
  return min(where(wins, expanded(positions, axes, &PoolAxis::windows, nowhere), nowhere),
             inner_axes(axes));
}

// Each element reads the gradients of the windows that it has won.
Array to_winners(const Array& gradient, const Array& winners, const PoolAxes& axes) {
  const Array own = expand_dims(flat_positions(axes), inner_axes(axes));
  return sum(where(expanded(winners, axes, &PoolAxis::covering, -1) == own,
                   expanded(gradient, axes, &PoolAxis::covering, 0), 0),
             inner_axes(axes));
}

Array maxima_of(const Array& x, const PoolAxes& axes) {
  return max(windows_for_max(x, axes), inner_axes(axes));
}

Array pool_maxima(const Operand& given, PoolAxes axes) {
  const Array x(given.node());
  const Array maxima = maxima_of(x, axes);
  auto rule = [axes = std::move(axes)](std::span<const Array> gradients,
                                       std::span<const Array> saved) {
    return std::vector<std::optional<Array>>{
        to_winners(gradients[0], first_maxima(saved[0], saved[1], axes), axes)};
  };
  return with_gradient({&maxima, 1}, {&x, 1}, std::array{x, maxima}, std::move(rule),
                       given.site())[0];
}

Array pool_indices(const Operand& given, const PoolAxes& axes) {
  const Array x(given.node());
  return astype(first_maxima(x, maxima_of(x, axes), axes), DType::int64);
}

// For each window, how many of its positions count. It is 0-d if all have as many.
Array term_counts(const PoolAxis& along, int rank, bool counts_padding, DType dtype) {
  const std::int64_t low = counts_padding ? -along.padding : 0;
  const std::int64_t high = along.extent - low;
  const std::int64_t last_end = (along.count - 1) * along.stride - along.padding + along.kernel;
  if (low == -along.padding && last_end <= high) return astype(along.kernel, dtype);
  const Array start = coordinates(along.count, along.axis, rank) * along.stride - along.padding;
  return astype(minimum(start + along.kernel, high) - maximum(start, low), dtype);
}

Array pool_means(const Operand& x, const PoolAxes& axes, const PoolOptions& options) {
  Array totals = widened(x);
  Array divisor = astype(options.divisor.value_or(1), totals.dtype());
  for (const PoolAxis& along : std::views::reverse(axes)) {
    if (along.uneven) {
      totals = along.uneven->apply(totals, along.axis);
      continue;
    }
    totals = sum(along.windows(totals, along.axis, 0), along.axis + 1);
    if (!options.divisor) {
      divisor = divisor * term_counts(along, x.ndim(), options.count_include_pad, totals.dtype());
    }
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
  return recording.finish(pool_means(x, adaptive_axes(x.shape(), size), {}));
}

}  // namespace brazen::nn
