#include "ops/operand.h"

#include "ops/nodes.h"
#include "ops/promotion.h"

namespace brazen {

NodeRef Operand::node() const {
  return is_scalar() ? nodes::constant(scalar_, dtype()) : NodeRef(array_->node());
}

DType Operand::scalar_dtype() const { return promote_types(DType::boolean, scalar_); }

const Shape& Operand::no_axes() {
  static const Shape shape;
  return shape;
}

}  // namespace brazen
