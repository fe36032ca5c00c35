#include "ops/operators.h"

#include "ops/nodes.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen {

void assign_elementwise(Op op, const Array& target, const Operand& x) {
  const Recording recording(name(op), x.site());
  if (target.is_view() || target.has_views()) {
    fail<NotImplementedError>(
        "writing in place to an array that {} is not supported yet; write `x = x + y` for "
        "`x += y`, or work on a copy",
        target.is_view() ? "is a view of another" : "has live views");
  }
  const Array result = elementwise(op, target, x);
  if (result.shape() != target.shape()) {
    fail<ValueError>("the result has shape {}, so it cannot be written in place to shape {}",
                     to_string(result.shape()), to_string(target.shape()));
  }
  if (!can_cast_same_kind(result.dtype(), target.dtype())) {
    fail<TypeError>(
        "a {} result cannot be written in place to {} under same_kind casting; cast "
        "one side first",
        name(result.dtype()), name(target.dtype()));
  }
  target.rebind(recording.finish(nodes::convert(result, target.dtype())).share_node());
}

}  // namespace brazen
