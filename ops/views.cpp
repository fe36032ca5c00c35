#include "ops/views.h"

#include <algorithm>
#include <utility>

#include "core/view.h"
#include "ops/distributed.h"
#include "ops/nodes.h"
#include "ops/recording.h"

namespace brazen {
namespace {

// NumPy refuses `x.reshape(len(x), -1)` of no samples. A script that one process can run must not
// fail on a rank that a short batch has not reached.
bool is_empty_share(const Shape& shape, const Shape& source) {
  return std::ranges::count(shape, 0) == 1 && std::ranges::count(source, 0) == 1 &&
         distributed::batch_share().local_count == 0;
}

std::int64_t count_with_one_sample(const Shape& shape) {
  Shape filled;
  for (const std::int64_t extent : shape) filled.push_back(extent == 0 ? 1 : extent);
  return checked_byte_count(filled, 1);
}

// Replaces a -1 in `shape` so that it holds as many elements as `source`.
Shape resolve_extents(const Shape& shape, const Shape& source) {
  Shape resolved = shape;
  const auto unknown = static_cast<int>(std::find(shape.begin(), shape.end(), -1) - shape.begin());
  if (unknown < shape.rank()) resolved[unknown] = 1;
  if (std::any_of(resolved.begin(), resolved.end(), [](auto extent) { return extent < 0; })) {
    fail<ValueError>("shape {} may have one extent of -1 and no other negative one",
                     to_string(shape));
  }
  std::int64_t known = checked_byte_count(resolved, 1);
  std::int64_t count = source.element_count();
  if (unknown < shape.rank() && is_empty_share(shape, source)) {
    known = count_with_one_sample(resolved);
    count = count_with_one_sample(source);
  }
  if (unknown < shape.rank() ? known == 0 || count % known != 0 : known != count) {
    fail<ValueError>("the {} elements of shape {} do not fit shape {}", count, to_string(source),
                     to_string(shape));
  }
  if (unknown < shape.rank()) resolved[unknown] = count / known;
  return resolved;
}

bool is_contiguous(const Array& x) {
  Shape shape = x.base().shape();
  Shape strides = dense_strides(shape);
  for (const ViewStep* step : first_to_last(x.view_steps())) {
    if (is_part(step->op)) return false;
    strides = strides_after(*step, shape, strides).value();
    shape = step->shape;
  }
  const Shape dense = dense_strides(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

}  // namespace

Array reshape(const Operand& x, const Shape& shape) {
  const Recording recording("reshape", x.site());
  return recording.finish_view(x, nodes::reshape(x.node(), resolve_extents(shape, x.shape())));
}

Array ravel(const Operand& x) {
  const Recording recording("ravel", x.site());
  NodeRef flat = nodes::flatten(x.node());
  if (!x.is_scalar() && x.array().is_view() && !is_contiguous(x.array()))
    return recording.finish(std::move(flat));
  return recording.finish_view(x, std::move(flat));
}

Array flatten(const Operand& x, std::int64_t first, std::int64_t last) {
  const Recording recording("flatten", x.site());
  const Shape source = x.ndim() == 0 ? Shape{1} : x.shape();
  const int from = checked_axis(first, source.rank());
  const int to = checked_axis(last, source.rank());
  if (from > to) fail<ValueError>("the first axis, {}, comes after the last, {}", first, last);
  Shape shape;
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (axis <= from || axis > to) shape.push_back(1);
    shape[shape.rank() - 1] *= source[axis];
  }
  return recording.finish(nodes::reshape(x.node(), shape));
}

Array expand_dims(const Operand& x, const Axes& axes) {
  const Recording recording("expand_dims", x.site());
  if (axes.is_all()) fail<ValueError>("needs the positions of the new axes");
  const int rank = x.ndim() + axes.count();
  if (rank > kMaxRank) fail<ValueError>("an array can have at most {} axes", kMaxRank);
  const AxisSet added = axes.as_set(rank);
  Shape shape;
  int source = 0;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(added[axis] ? 1 : x.shape()[source++]);
  return recording.finish_view(x, nodes::reshape(x.node(), shape));
}

Array squeeze(const Operand& x, const Axes& axes) {
  const Recording recording("squeeze", x.site());
  const AxisSet named = axes.as_set(x.ndim());
  Shape shape;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t extent = x.shape()[axis];
    if (named[axis] && extent == 1) continue;
    if (named[axis] && !axes.is_all()) {
      fail<ValueError>("axis {} of shape {} has extent {}, not 1", axis, to_string(x.shape()),
                       extent);
    }
    shape.push_back(extent);
  }
  return recording.finish_view(x, nodes::reshape(x.node(), shape));
}

Array permute_dims(const Operand& x, const Axes& order) {
  const Recording recording("permute_dims", x.site());
  const Shape axes = order.in_order(x.ndim());
  if (axes.rank() != x.ndim()) {
    fail<ValueError>("axes {} must name each of the {} axes of shape {}", to_string(axes), x.ndim(),
                     to_string(x.shape()));
  }
  return recording.finish_view(x, nodes::permute(x.node(), axes));
}

Array transpose(const Operand& x) {
  const Recording recording("transpose", x.site());
  Shape order;
  for (int axis = x.ndim(); axis-- > 0;) order.push_back(axis);
  return recording.finish_view(x, nodes::permute(x.node(), order));
}

Array matrix_transpose(const Operand& x) {
  const Recording recording("matrix_transpose", x.site());
  if (x.ndim() < 2) fail<ValueError>("needs at least 2 axes, got shape {}", to_string(x.shape()));
  return recording.finish(swapaxes(x, -1, -2));
}

Array swapaxes(const Operand& x, std::int64_t first, std::int64_t second) {
  const Recording recording("swapaxes", x.site());
  Shape order = Axes().in_order(x.ndim());
  std::swap(order[checked_axis(first, x.ndim())], order[checked_axis(second, x.ndim())]);
  return recording.finish_view(x, nodes::permute(x.node(), order));
}

Array moveaxis(const Operand& x, const Axes& source, const Axes& destination) {
  const Recording recording("moveaxis", x.site());
  const Shape from = source.in_order(x.ndim());
  const Shape to = destination.in_order(x.ndim());
  if (from.rank() != to.rank()) {
    fail<ValueError>("source {} and destination {} must have the same length", to_string(from),
                     to_string(to));
  }
  const AxisSet moved = source.as_set(x.ndim());
  Shape order;
  int next_unmoved = 0;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const auto move = static_cast<int>(std::find(to.begin(), to.end(), axis) - to.begin());
    while (next_unmoved < x.ndim() && moved[next_unmoved]) ++next_unmoved;
    order.push_back(move < to.rank() ? from[move] : next_unmoved++);
  }
  return recording.finish_view(x, nodes::permute(x.node(), order));
}

Array flip(const Operand& x, const Axes& axes) {
  const Recording recording("flip", x.site());
  const AxisSet flipped = axes.as_set(x.ndim());
  NodeRef node = x.node();
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t extent = x.shape()[axis];
    if (flipped[axis]) node = nodes::slice(std::move(node), axis, extent - 1, -1, extent);
  }
  return recording.finish_view(x, std::move(node));
}

Shape broadcast_shapes(const Shape& first, const Shape& second) {
  const bool first_is_longer = first.rank() >= second.rank();
  const Shape& shorter = first_is_longer ? second : first;
  Shape shape = first_is_longer ? first : second;
  int axis = shape.rank() - shorter.rank();
  for (const std::int64_t extent : shorter) {
    if (shape[axis] == 1) {
      shape[axis] = extent;
    } else if (extent != shape[axis] && extent != 1) {
      fail<ValueError>(
          "shapes {} and {} do not broadcast: from the right, extents must be equal "
          "or 1",
          to_string(first), to_string(second));
    }
    ++axis;
  }
  return shape;
}

Array broadcast_to(const Operand& x, const Shape& shape) {
  const Recording recording("broadcast_to", x.site());
  if (broadcast_shapes(x.shape(), shape) != shape) {
    fail<ValueError>("shape {} does not broadcast to {}: only axes of extent 1 can be stretched",
                     to_string(x.shape()), to_string(shape));
  }
  // Even if the shape stays, since that makes the view read-only.
  return recording.finish_view(x, make_node(Op::broadcast, x.dtype(), shape, {x.node().get()}));
}

std::vector<Array> broadcast_arrays(std::span<const Array> arrays, Site site) {
  const Recording recording("broadcast_arrays", site);
  Shape shape;
  for (const Array& array : arrays) shape = broadcast_shapes(shape, array.shape());
  std::vector<Array> results;
  results.reserve(arrays.size());
  for (const Array& array : arrays) results.push_back(recording.finish(broadcast_to(array, shape)));
  return results;
}

}  // namespace brazen
