#include "ops/selection.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "ops/elementwise.h"
#include "ops/index_arrays.h"
#include "ops/nodes.h"
#include "ops/recording.h"

namespace brazen {
namespace {

constexpr int kMaxComparedNodes = 256;

NodeRef resolve(const Selection& selection) {
  const FlagScope flag_scope(selection.flags);
  const Recording recording("indexing", selection.whole->site);
  *selection.is_counted = true;
  const Array positions = set_positions(Array(selection.mask));
  return nodes::take(selection.source, positions.share_node(), selection.axis,
                     selection.mask->shape.rank());
}

// `x[x < 0] = -x[x < 0]` records its mask twice.
bool have_same_values(const NodeRef& first, const NodeRef& second) {
  std::vector<std::pair<NodeRef, NodeRef>> pairs = {{first, second}};
  for (int left = kMaxComparedNodes; !pairs.empty(); --left) {
    const auto [one, other] = std::move(pairs.back());
    pairs.pop_back();
    if (one.get() == other.get()) continue;
    const std::vector<NodeRef> ones = pending_operands(*one);
    const std::vector<NodeRef> others = pending_operands(*other);
    const bool is_formula = one->op == Op::scalar || one->op == Op::iota;
    if (left < 0 || one->op != other->op || one->dtype != other->dtype ||
        one->shape != other->shape || one->attributes != other->attributes ||
        one->device != other->device || ones.size() != others.size() ||
        (ones.empty() && !is_formula)) {
      return false;
    }
    for (std::size_t slot = 0; slot < ones.size(); ++slot)
      pairs.emplace_back(ones[slot], others[slot]);
  }
  return true;
}

// An op may make NaN of an element that is not selected, and that must not reach its gradient.
Array gated(const Array& x, const Array& mask, int axis, int rank) {
  return is_inexact(x.dtype()) ? where(broadcastable_mask(mask, axis, rank), x, 1) : x;
}

Array deferred(NodeRef mask, int axis, const Array& source, const Array& whole,
               std::shared_ptr<std::atomic<bool>> is_counted) {
  return Array(std::make_shared<const Selection>(std::move(mask), axis, source.share_node(),
                                                 nodes::identity(whole.share_node()), flags(),
                                                 std::move(is_counted), resolve));
}

}  // namespace

Array select(const Array& source, const Array& mask, int axis) {
  if (source.size() == 0) {
    return Array(
        nodes::take(source.share_node(), set_positions(mask).share_node(), axis, mask.ndim()));
  }
  return deferred(mask.share_node(), axis, source, gated(source, mask, axis, source.ndim()),
                  std::make_shared<std::atomic<bool>>());
}

Array broadcastable_mask(const Array& mask, int axis, int rank) {
  Shape shape = mask.shape();
  while (axis + shape.rank() < rank) shape.push_back(1);
  return Array(nodes::reshape(mask.share_node(), shape));
}

std::optional<Array> at_every_position(const Operand& x, const Array& mask, int axis,
                                       const Shape& shape) {
  if (is_deferred(x)) {
    const Selection& own = *x.array().selection();
    if (own.axis == axis && own.whole->shape == shape &&
        have_same_values(own.mask, mask.share_node()))
      return Array(own.whole);
  }
  if (x.ndim() > shape.rank() - axis - mask.ndim()) return std::nullopt;
  for (int back = 1; back <= x.ndim(); ++back) {
    const std::int64_t extent = x.shape()[x.ndim() - back];
    if (extent != 1 && extent != shape[shape.rank() - back]) return std::nullopt;
  }
  return Array(x.node());
}

std::optional<Array> map_deferred(std::initializer_list<Operand> operands,
                                  const std::function<Array(Operands)>& op) {
  if (!flags().can_defer()) return std::nullopt;
  const auto selection = std::ranges::find_if(operands, is_deferred)->array().selection();
  // The wait is over then, and there may be far fewer elements than positions.
  if (*selection->is_counted) return std::nullopt;
  const Array mask(selection->mask);
  const Shape& shape = selection->whole->shape;
  std::vector<Array> arrays;
  arrays.reserve(operands.size());
  std::vector<Operand> wholes(operands.begin(), operands.end());
  for (Operand& operand : wholes) {
    if (operand.is_scalar()) continue;
    const Recording recording("indexing", operand.site());
    const std::optional<Array> whole = at_every_position(operand, mask, selection->axis, shape);
    if (!whole) return std::nullopt;
    arrays.push_back(is_deferred(operand) ? *whole
                                          : gated(*whole, mask, selection->axis, shape.rank()));
    operand = Operand(arrays.back(), operand.site());
  }
  const Array result = op(wholes);
  return deferred(selection->mask, selection->axis, result, result, selection->is_counted);
}

}  // namespace brazen
