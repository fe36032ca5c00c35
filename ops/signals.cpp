#include "ops/signals.h"

#include <algorithm>
#include <utility>

#include "ops/complex.h"
#include "ops/joining.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/reductions.h"
#include "ops/sliding_sums.h"
#include "ops/views.h"
#include "ops/windows.h"

namespace brazen {
namespace {

using std::int64_t;

// Every window along `axis`, with their elements along a new last one.
Array windows_along(const Array& x, int axis, int64_t length) {
  const int64_t extent = x.shape()[axis];
  if (length < 0 || length > extent) {
    fail<ValueError>("a window along axis {} must have 0 to {} elements, got {}", axis, extent,
                     length);
  }
  if (length == 0 || x.size() == 0) {
    Shape shape = x.shape();
    shape[axis] = extent - length + 1;
    shape.push_back(length);
    return Array(nodes::beside(nodes::filled(shape, 0, x.dtype()), *x.node()));
  }
  const Sliding sliding{.count = extent - length + 1, .length = length};
  return moveaxis(skew(expand_dims(x, axis), axis, sliding, 0), axis + 1, -1);
}

Array as_signal(const Operand& x, DType dtype) {
  if (x.ndim() > 1 || x.shape().element_count() == 0)
    fail<ValueError>("needs 1-d arrays that are not empty, got shape {}", to_string(x.shape()));
  return Array(nodes::flatten(nodes::cast(nodes::convert(x, dtype), widen_half(dtype))));
}

// The signal is no shorter than the taps. `lead` is how far the first window of Overlap::same
// starts before it.
Array slide(const Array& signal, const Array& taps, Overlap overlap, int64_t lead) {
  const int64_t reach = taps.size() - 1;
  if (overlap == Overlap::full) return sliding_sums(signal, taps, -reach, signal.size() + reach);
  if (overlap == Overlap::same) return sliding_sums(signal, taps, -lead, signal.size());
  return sliding_sums(signal, taps, 0, signal.size() - reach);
}

// Integers are subtracted in float64, where they neither wrap nor lose their low bits.
DType difference_type(DType dtype) {
  return is_inexact(dtype) ? widen_half(dtype) : DType::float64;
}

// The samples along an axis but the last `gap`, and but the first.
std::pair<Array, Array> neighbours(const Array& x, int axis, int64_t gap = 1) {
  const int64_t count = std::max<int64_t>(x.shape()[axis] - gap, 0);
  return {part(x, axis, 0, count), part(x, axis, count == 0 ? 0 : gap, count)};
}

Array differences(const Array& x, int axis, int64_t gap = 1) {
  const auto [earlier, later] = neighbours(x, axis, gap);
  return later - earlier;
}

// The distances between 1-d coordinates, in a shape that broadcasts along the axis.
Array distances(const Operand& coordinates, const Shape& shape, int axis) {
  if (coordinates.shape() != Shape{shape[axis]}) {
    fail<ValueError>("axis {} of shape {} needs {} coordinates, got shape {}", axis,
                     to_string(shape), shape[axis], to_string(coordinates.shape()));
  }
  const Array steps = differences(astype(coordinates, difference_type(coordinates.dtype())), 0);
  Shape aligned = steps.shape();
  while (aligned.rank() < shape.rank() - axis) aligned.push_back(1);
  return reshape(steps, aligned);
}

// At one end, from the slopes and the distances of the two intervals that are nearest to it.
Array edge_slope(const Array& slopes, const Array& steps, int axis, bool is_last, int64_t order) {
  const auto interval = [&](const Array& x, int64_t number) {
    return part(x, axis, is_last ? x.shape()[axis] - 1 - number : number, 1);
  };
  Array outer = interval(slopes, 0);
  if (order == 1) return outer;
  const Array share = interval(steps, 0) / (interval(steps, 0) + interval(steps, 1));
  return outer + share * (outer - interval(slopes, 1));
}

Array integral(const Operand& y, const Operand& steps, DType common, int axis) {
  const DType working = difference_type(common);
  const auto [earlier, later] = neighbours(astype(y, working), axis);
  const Array areas = astype(steps, working) * (earlier + later) * 0.5;
  return astype(sum(areas, axis - y.ndim()), widen_half(float_type(common)));
}

}  // namespace

Array sliding_window_view(const Operand& x, const Shape& lengths, const Shape& axes) {
  const Recording recording("sliding_window_view", x.site());
  if (lengths.rank() != axes.rank()) {
    fail<ValueError>("the window {} must have one length for each of the axes {}",
                     to_string(lengths), to_string(axes));
  }
  Array windows(x.node());
  for (int position = 0; position < axes.rank(); ++position)
    windows = windows_along(windows, checked_axis(axes[position], x.ndim()), lengths[position]);
  const Array read_only = broadcast_to(windows, windows.shape());
  if (windows.size() == 0) return recording.finish(read_only);
  return recording.finish_view(x, read_only.share_node());
}

Array sliding_window_view(const Operand& x, const Shape& lengths) {
  return sliding_window_view(x, lengths, kAllAxes.in_order(x.ndim()));
}

Array convolve(const Operand& x, const Operand& y, Overlap overlap) {
  const Recording recording("convolve", x.site(), amp::Rule::plain);
  const DType dtype = result_type(x, y);
  Array signal = as_signal(x, dtype);
  Array taps = as_signal(y, dtype);
  if (signal.size() < taps.size()) std::swap(signal, taps);
  return recording.finish(astype(slide(signal, flip(taps), overlap, taps.size() / 2), dtype), x, y);
}

Array correlate(const Operand& x, const Operand& y, Overlap overlap) {
  const Recording recording("correlate", x.site(), amp::Rule::plain);
  const DType dtype = result_type(x, y);
  const Array first = as_signal(x, dtype);
  const Array second = conj(as_signal(y, dtype));
  const Array sums = first.size() >= second.size()
                         ? slide(first, second, overlap, second.size() / 2)
                         : flip(slide(second, first, overlap, first.size() / 2));
  return recording.finish(astype(sums, dtype), x, y);
}

Array gradient(const Operand& x, int64_t axis, const Operand& spacing, int64_t edge_order) {
  const Recording recording("gradient", x.site(), amp::Rule::plain);
  const int along = checked_axis(axis, x.ndim());
  const int64_t extent = x.shape()[along];
  if (edge_order != 1 && edge_order != 2)
    fail<ValueError>("edge_order must be 1 or 2, got {}", edge_order);
  if (extent <= edge_order) {
    fail<ValueError>("edge_order {} needs at least {} samples along axis {}, got shape {}",
                     edge_order, edge_order + 1, along, to_string(x.shape()));
  }
  if (x.dtype() == DType::boolean)
    fail<TypeError>("bool is not supported; cast to an integer dtype first");
  if (is_complex(spacing.dtype())) fail<TypeError>("the spacing must be real");
  const Array values = astype(x, difference_type(x.dtype()));
  const Array rises = differences(values, along);
  const DType real_type = part_type(values.dtype());
  const bool is_even = spacing.ndim() == 0;
  const Array own_steps = is_even ? astype(spacing, real_type)
                                  : astype(distances(spacing, x.shape(), along), real_type);
  const Array steps = broadcast_to(own_steps, rises.shape());
  const Array slopes = rises / steps;
  const auto central = [&] {
    if (is_even) return differences(values, along, 2) / (2 * own_steps);
    const auto [step_before, step_after] = neighbours(steps, along);
    const auto [slope_before, slope_after] = neighbours(slopes, along);
    return (step_after * slope_before + step_before * slope_after) / (step_before + step_after);
  };
  const Array whole = concat({edge_slope(slopes, steps, along, false, edge_order), central(),
                              edge_slope(slopes, steps, along, true, edge_order)},
                             along);
  return recording.finish(astype(whole, float_type(x.dtype())), x);
}

Array trapezoid(const Operand& y, const Operand& spacing, int64_t axis) {
  const Recording recording("trapezoid", y.site(), amp::Rule::accumulating);
  const bool is_weak = spacing.is_scalar() && !is_complex(spacing.dtype());
  const DType common = is_weak ? y.dtype() : result_type(y, spacing);
  return recording.finish(integral(y, spacing, common, checked_axis(axis, y.ndim())), y, spacing);
}

Array trapezoid_at(const Operand& y, const Operand& x, int64_t axis) {
  const Recording recording("trapezoid", y.site(), amp::Rule::accumulating);
  const int along = checked_axis(axis, y.ndim());
  const Array steps = x.ndim() <= 1 ? distances(x, y.shape(), along)
                                    : differences(astype(x, difference_type(x.dtype())),
                                                  checked_axis(along - y.ndim(), x.ndim()));
  return recording.finish(integral(y, steps, result_type(y, x), along), y, x);
}

}  // namespace brazen
