#include "ops/product_types.h"

#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/views.h"

namespace brazen {
namespace {

DType accumulator_of(DType factors, DType result) {
  if (is_inexact(factors)) return widen_half(factors);
  const bool is_wide = is_inexact(result) || item_size(result) == 8;
  if (factors != DType::int8 && is_wide) return accumulator_type(factors);
  return item_size(factors) >= 4 ? factors : DType::int32;
}

}  // namespace

ProductTypes::ProductTypes(const Recording& recording, DType left, DType right,
                           const std::optional<Array>& bias, std::optional<DType> out_dtype,
                           NarrowIntegers narrow)
    : factors(promote_types(left, right)), accumulator(factors), result(factors) {
  if (!is_float(result) && item_size(result) < 4 && narrow == NarrowIntegers::give_int32) {
    result = DType::int32;
  }
  if (bias) result = promote_types(result, bias->dtype());
  if (out_dtype) {
    result = *out_dtype;
  } else if (is_float(factors) && recording.is_outermost()) {
    factors = amp::result_type(amp::Rule::plain, factors, {left, right});
    result = amp::result_type(amp::Rule::plain, result, {left, right, bias ? bias->dtype() : left});
  }
  accumulator = accumulator_of(factors, result);
}

bool ProductTypes::can_add_in_kernel(DType bias) const {
  return !is_complex(accumulator) && promote_types(accumulator, bias) == accumulator;
}

Array with_bias_and_cast(const ProductTypes& types, const std::optional<Array>& bias,
                         std::int64_t channels,
                         const std::function<Array(DType dtype, const NodeRef& bias)>& record) {
  if (bias && (bias->shape() != Shape{channels} || !types.can_add_in_kernel(bias->dtype()))) {
    const Array total = record(types.accumulator, {});
    if (broadcast_shapes(total.shape(), bias->shape()) != total.shape()) {
      fail<ValueError>("a bias of shape {} does not broadcast to the result's, {}",
                       to_string(bias->shape()), to_string(total.shape()));
    }
    return Array(nodes::convert(total + astype(*bias, widen_half(bias->dtype())), types.result));
  }
  const bool narrows = is_half(types.result) && types.result == types.factors;
  const Array total = record(narrows ? types.result : types.accumulator,
                             bias ? nodes::convert(*bias, types.accumulator) : NodeRef());
  return Array(nodes::convert(total, types.result));
}

}  // namespace brazen
