#include "ops/meta/affine_views.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>
#include <utility>

#include "ops/joining.h"
#include "ops/nodes.h"
#include "ops/views.h"
#include "ops/windows.h"

namespace brazen::meta {
namespace {

// One view of an axis: a slice if the windows have one element, and else two axes in its place.
struct Stage {
  int axis;
  std::int64_t extent;  // of that axis before
  Sliding sliding;

  bool is_slice() const { return sliding.length == 1; }
};

// The way from x to y: the stages, a flip, a broadcast and a permutation. Orders list digits.
class Route {
 public:
  explicit Route(const AffineMap& map) : map_(map) {
    std::vector<std::int64_t> shorter;
    std::vector<std::int64_t> longest;
    for (int axis = 0; axis < map.x.rank(); ++axis) {
      std::vector<std::int64_t> digits = add_stages(map.indexes[axis], map.x[axis]);
      if (digits.empty()) continue;
      std::ranges::stable_sort(digits, {}, [&](std::int64_t digit) { return extent_of(digit); });
      shorter.append_range(digits | std::views::take(digits.size() - 1));
      longest.push_back(digits.back());
    }
    for (int digit = 0; digit < map.digits.rank(); ++digit) {
      if (std::ranges::contains(staged_order, digit)) continue;
      unread_axes.push_back(unread_axes.rank());
      broadcast_order.push_back(digit);
    }
    // A gradient may be stored in this order, in which folding it reads along the rows of x.
    shorter.append_range(longest);
    read_order = Shape(shorter);
    for (const std::int64_t digit : read_order) broadcast_order.push_back(digit);
  }

  Shape extents_of(Shape order) const {
    for (int at = 0; at < order.rank(); ++at) order[at] = extent_of(order[at]);
    return order;
  }

  std::vector<Stage> stages;
  Shape staged_shape;  // with an axis of extent 1 for each constant index
  Shape staged_order;
  Shape flipped_axes;  // of the staged shape
  Shape read_order;
  Shape broadcast_order;  // the digits that no index reads, and then read_order
  Shape unread_axes;

 private:
  std::int64_t extent_of(std::int64_t digit) const { return map_.digits[static_cast<int>(digit)]; }

  // Returns the digits that the index reads. Each but the last counts windows of the rest.
  std::vector<std::int64_t> add_stages(const AffineIndex& index, std::int64_t extent) {
    const auto step_of = [&](std::int64_t digit) { return index.steps[static_cast<int>(digit)]; };
    std::vector<std::int64_t> digits;
    for (int digit = 0; digit < map_.digits.rank(); ++digit) {
      if (step_of(digit) != 0) digits.push_back(digit);
    }
    std::ranges::stable_sort(digits, std::greater{},
                             [&](std::int64_t digit) { return std::abs(step_of(digit)); });
    std::int64_t start = index.lowest(map_.digits);
    std::int64_t span = index.highest(map_.digits) - start + 1;
    const auto add_stage = [&](std::int64_t step, std::int64_t count, std::int64_t length) {
      stages.push_back(
          {staged_shape.rank(), extent, {std::exchange(start, 0), step, count, length}});
      extent = span = length == 1 ? count : length;
    };
    if (digits.empty()) {
      add_stage(1, 1, 1);
      staged_shape.push_back(1);
    }
    std::int64_t unit = 1;  // the distance in x between neighbours along the axis, as it is now
    for (auto digit = digits.begin(); digit != digits.end(); ++digit) {
      std::int64_t common = 0;
      for (auto rest = digit; rest != digits.end(); ++rest)
        common = std::gcd(common, step_of(*rest));
      const bool is_last = digit + 1 == digits.end();
      const std::int64_t spacing = common / std::exchange(unit, common);
      if (spacing > 1 || is_last) add_stage(spacing, (span - 1) / spacing + 1, 1);
      const std::int64_t step = std::abs(step_of(*digit)) / unit;
      const std::int64_t count = extent_of(*digit);
      if (!is_last) add_stage(step, count, span - (count - 1) * step);
      if (step_of(*digit) < 0) flipped_axes.push_back(staged_shape.rank());
      staged_shape.push_back(count);
      staged_order.push_back(*digit);
    }
    return digits;
  }

  const AffineMap& map_;
};

// The axes of `x` stand for the digits in `from`.
Array reordered(const Array& x, const Shape& from, Shape to) {
  for (int at = 0; at < to.rank(); ++at) to[at] = std::ranges::find(from, to[at]) - from.begin();
  return Array(nodes::permute(x.share_node(), to));
}

Array reshaped(const Array& x, const Shape& shape) {
  return Array(nodes::reshape(x.share_node(), shape));
}

// Cuts or pads the end of each axis.
Array resized(Array x, const Shape& shape, const Scalar& outside) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    x = padded_slice(x, axis, 0, 1, shape[axis], outside);
  }
  return x;
}

// Pads every axis before any has windows, so that the fuser can store the border at the size of x.
// Afterwards the map is one into the padded array.
Array with_whole_border(AffineMap& map, const Array& x, const Scalar& outside) {
  if (map.stays_in_range()) return x;
  std::vector<Padding> widths;
  for (int axis = 0; AffineIndex& index : map.indexes) {
    const Padding width = {std::max<std::int64_t>(-index.lowest(map.digits), 0),
                           std::max<std::int64_t>(index.highest(map.digits) + 1 - map.x[axis], 0)};
    widths.push_back(width);
    index.offset += width.before;
    map.x[axis++] += width.before + width.after;
  }
  return pad(x, widths, outside);
}

}  // namespace

Array read_by_views(AffineMap map, const Array& x, const Scalar& outside) {
  Array view = with_whole_border(map, x, outside);
  const Route route(map);
  for (const Stage& stage : route.stages) {
    const Sliding& sliding = stage.sliding;
    view = stage.is_slice()
               ? padded_slice(view, stage.axis, sliding.start, sliding.step, sliding.count, outside)
               : skew(expand_dims(view, stage.axis), stage.axis, sliding, outside);
  }
  view = reshaped(flip(view, Axes(route.flipped_axes)), route.extents_of(route.staged_order));
  view = reordered(view, route.staged_order, route.read_order);
  view = Array(nodes::broadcast(view.share_node(), route.extents_of(route.broadcast_order)));
  view = reordered(view, route.broadcast_order, Axes().in_order(map.digits.rank()));
  return resized(reshaped(view, map.rounded), map.y, outside);
}

Array reduce_by_views(const AffineMap& map, Op reduction, const Array& y) {
  const Route route(map);
  Array terms = reshaped(resized(y, map.rounded, identity_of(reduction, y.dtype())), map.digits);
  terms = reordered(terms, Axes().in_order(map.digits.rank()), route.broadcast_order);
  terms = reduce_with(reduction, terms, Axes(route.unread_axes));
  terms = reshaped(reordered(terms, route.read_order, route.staged_order), route.staged_shape);
  terms = flip(terms, Axes(route.flipped_axes));
  for (const Stage& stage : std::views::reverse(route.stages)) {
    if (stage.is_slice()) terms = expand_dims(terms, stage.axis + 1);
    terms =
        fold(reduction, terms, stage.axis, stage.sliding.start, stage.sliding.step, stage.extent);
  }
  return terms;
}

}  // namespace brazen::meta
