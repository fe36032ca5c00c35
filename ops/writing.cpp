#include "ops/writing.h"

#include <utility>

#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/overwriting.h"
#include "ops/promotion.h"
#include "ops/selection.h"
#include "ops/sharing.h"

namespace brazen {
namespace {

// Pending puts gain nothing from waiting, and each keeps a version that may have to be copied.
constexpr int kMaxPendingPuts = 16;

NodeRef record_version(
    const Array& base, Array values,
    const std::function<NodeRef(const NodeRef& base, const Array& values)>& next_version) {
  // Under no_grad, what is not written still passes its gradient.
  const FlagScope scope;
  if (std::exchange(flags().no_grad, false)) values = Array(detached(values.share_node()));
  const NodeRef old = unstopped_node(base);
  NodeRef node = next_version(old, values);
  if (node->op == Op::put) {
    const int earlier = old->op == Op::put && !old->is_stored() ? old->writes_in_row : 0;
    node->writes_in_row = std::min(earlier + 1, kMaxPendingPuts);
  }
  return node;
}

}  // namespace

void rebind_base(const Array& base, NodeRef node) {
  if (!base.node_before_stop()) return base.rebind(std::move(node));
  base.rebind(detached(node), node);
}

void write(const Recording& recording, const Array& target, Array values,
           const std::function<NodeRef(const NodeRef& base, const Array& values)>& next_version) {
  if (values.size() == 0) return;
  const Array base = target.base();
  const auto in_one_part = [&](const NodeRef& old, const Array& written) {
    const Op part = Destination(target).part().value_or(Op::real);
    const NodeRef changed = next_version(nodes::part(old, part), written);
    return part == Op::real ? nodes::complex(changed, nodes::part(old, Op::imag))
                            : nodes::complex(nodes::part(old, Op::real), changed);
  };
  values = recording.finish(std::move(values));
  NodeRef node = target.dtype() == base.dtype()
                     ? record_version(base, std::move(values), next_version)
                     : record_version(base, std::move(values), in_one_part);
  if (base.is_shared()) return write_through(base, std::move(node));
  rebind_base(base, node);
  if (node->op == Op::put && node->writes_in_row == kMaxPendingPuts) flush({node});
  if (!flags().lazy_execution) sync(base);
}

void overwrite(const Recording& recording, const Array& target, Array values) {
  if (!target.is_view()) {
    NodeRef node = recording.finish(values.share_node()).share_node();
    return (target.is_shared() ? write_through : rebind_base)(target, std::move(node));
  }
  const Destination destination(target);
  write(recording, target, std::move(values), [&](const NodeRef& base, const Array& written) {
    return destination.overwrite(base, written);
  });
}

void write_result(const Recording& recording, const Array& target, Array result) {
  if (!can_cast_same_kind(result.dtype(), target.dtype())) {
    fail<TypeError>(
        "a {} result cannot be written in place to {} under same_kind casting; cast "
        "one side first",
        name(result.dtype()), name(target.dtype()));
  }
  if (result.dtype() != target.dtype()) result = astype(result, target.dtype());
  if (target.is_deferred() && result.is_deferred()) return target.defer(result.selection());
  if (result.shape() != target.shape()) {
    fail<ValueError>("the result has shape {}, so it cannot be written in place to shape {}",
                     to_string(result.shape()), to_string(target.shape()));
  }
  overwrite(recording, target, std::move(result));
}

void assign_elementwise(Op op, const Array& target, const Operand& x) {
  const Recording recording(name(op), x.site());
  std::optional<Array> storage;
  write_result(recording, target, elementwise(op, target, amp::unrounded(x, storage)));
}

}  // namespace brazen
