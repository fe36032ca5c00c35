#include "ops/cumulative.h"

#include <utility>

#include "ops/axes.h"
#include "ops/nodes.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen {
namespace {

Array scan(Op op, const Operand& x, std::optional<std::int64_t> axis, std::optional<DType> dtype,
           bool include_initial) {
  const Recording recording(name(op), x.site(),
                            dtype ? amp::Rule::untouched : amp::Rule::accumulating);
  const DType result = dtype.value_or(accumulator_type(x.dtype()));
  NodeRef node = nodes::convert(x, result);
  node = nodes::cast(std::move(node), result == DType::boolean ? DType::int64 : widen_half(result));
  if (!axis) node = nodes::flatten(std::move(node));
  const int along = checked_axis(axis.value_or(0), node->shape.rank());
  const Array totals(
      nodes::cast(make_node(op, node->dtype, node->shape, {node.get()}, {.axis = along}), result));
  if (!include_initial) return recording.finish(totals, x);
  return recording.finish(pad_axis(totals, along, 1, 0, op == Op::cumulative_sum ? 0 : 1), x);
}

}  // namespace

Array cumulative_sum(const Operand& x, std::optional<std::int64_t> axis, std::optional<DType> dtype,
                     bool include_initial) {
  return scan(Op::cumulative_sum, x, axis, dtype, include_initial);
}

Array cumulative_prod(const Operand& x, std::optional<std::int64_t> axis,
                      std::optional<DType> dtype, bool include_initial) {
  return scan(Op::cumulative_prod, x, axis, dtype, include_initial);
}

}  // namespace brazen
