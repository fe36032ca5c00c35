#include "ops/assignment.h"

#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/promotion.h"

namespace brazen {

void assign(const Recording& recording, const Array& target, const Array& values) {
  if (target.is_view() || target.has_views()) {
    fail<NotImplementedError>(
        "writing in place to an array that {} is not supported yet; write `x = x + y` for "
        "`x += y`, or work on a copy",
        target.is_view() ? "is a view of another" : "has live views");
  }
  if (values.shape() != target.shape()) {
    fail<ValueError>("the result has shape {}, so it cannot be written in place to shape {}",
                     to_string(values.shape()), to_string(target.shape()));
  }
  if (!can_cast_same_kind(values.dtype(), target.dtype())) {
    fail<TypeError>(
        "a {} result cannot be written in place to {} under same_kind casting; cast "
        "one side first",
        name(values.dtype()), name(target.dtype()));
  }
  NodeRef node = recording.finish(nodes::convert(values, target.dtype())).share_node();
  if (!target.node_before_stop()) return target.rebind(std::move(node));
  target.rebind(nodes::detach(node), node);
}

void assign_elementwise(Op op, const Array& target, const Operand& x) {
  const Recording recording(name(op), x.site());
  std::optional<Array> storage;
  assign(recording, target, elementwise(op, target, amp::unrounded(x, storage)));
}

}  // namespace brazen
