// The element-wise functions that are written in terms of others.
#include <cmath>
#include <limits>

#include "ops/elementwise.h"
#include "ops/limits.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen {
namespace {

Array logical(std::string_view op_name, Op op, const Operand& x, const Operand& y) {
  const Recording recording(op_name, x.site());
  return recording.finish(elementwise(op, astype(x, DType::boolean), astype(y, DType::boolean)));
}

// The neighbour of a finite `x` on the side of `direction`, which is 1 or -1. Adding just over half
// a unit in the last place rounds to it. Near the subnormals that amount would itself be rounded,
// so small values are scaled up first.
Array neighbour(const Array& x, const Array& direction) {
  const FloatFormat format = float_format(x.dtype());
  const double half_unit = format.epsilon() / 2;
  const Array magnitude = abs(x);
  const Array scale =
      where(magnitude < format.smallest_normal() / half_unit, astype(1 / half_unit, x.dtype()), 1);
  const Array scaled = x * scale;
  const Array nudge = abs(scaled) * (half_unit * (1 + format.epsilon()));
  return where(magnitude < 2 * format.smallest_normal(),
               x + direction * format.smallest_subnormal(), (scaled + direction * nudge) / scale);
}

// An integer bound beyond the dtype's range, on its own side, clips nothing.
bool is_open(const Operand& bound, DType dtype, int side) {
  if (!bound.is_scalar() || is_inexact(bound.dtype())) return false;
  return !bound.scalar().fits(dtype) && bound.scalar().real() * side > 0;
}

}  // namespace

Array greater(const Operand& x, const Operand& y) {
  const Recording recording("greater", x.site(), amp::Rule::plain);
  return recording.finish(less(y, x));
}

Array greater_equal(const Operand& x, const Operand& y) {
  const Recording recording("greater_equal", x.site(), amp::Rule::plain);
  return recording.finish(less_equal(y, x));
}

Array logical_not(const Operand& x) {
  const Recording recording("logical_not", x.site());
  return recording.finish(~astype(x, DType::boolean));
}

Array logical_and(const Operand& x, const Operand& y) {
  return logical("logical_and", Op::bitwise_and, x, y);
}

Array logical_or(const Operand& x, const Operand& y) {
  return logical("logical_or", Op::bitwise_or, x, y);
}

Array logical_xor(const Operand& x, const Operand& y) {
  return logical("logical_xor", Op::bitwise_xor, x, y);
}

Array positive(const Operand& x) {
  const Recording recording("positive", x.site(), amp::Rule::plain);
  if (x.dtype() == DType::boolean) {
    fail<TypeError>("bool is not supported; cast to an integer dtype first");
  }
  return recording.finish(x.node(), x);
}

Array square(const Operand& x) {
  const Recording recording("square", x.site(), amp::Rule::plain);
  if (x.dtype() == DType::boolean) return recording.finish(astype(x, DType::int8));
  return recording.finish(x * x, x);
}

Array reciprocal(const Operand& x) {
  const Recording recording("reciprocal", x.site(), amp::Rule::plain);
  return recording.finish(1 / x, x);
}

Array nextafter(const Operand& x, const Operand& toward) {
  const Recording recording("nextafter", x.site());
  const DType dtype = float_type(result_type(x, toward));
  const Array from = astype(x, dtype);
  const Array to = astype(toward, dtype);
  const Array direction = where(from < to, astype(1, dtype), -1);
  const Array moved = where(isinf(from), float_format(dtype).max(), neighbour(from, direction));
  // Only a zero changes its sign: the neighbour of the last negative number is -0.
  const Array with_sign = where(from == 0, moved, copysign(moved, from));
  return recording.finish(where((from == to) | isnan(to), to, with_sign));
}

Array clip(const Operand& x, const std::optional<Operand>& low,
           const std::optional<Operand>& high) {
  const Recording recording("clip", x.site(), amp::Rule::plain);
  Array result = astype(x, x.dtype());
  if (low && !is_open(*low, result.dtype(), -1))
    result = nodes::with_tie(maximum(result, *low), Tie::first);
  if (high && !is_open(*high, result.dtype(), 1))
    result = nodes::with_tie(minimum(result, *high), Tie::first);
  return recording.finish(result, x, low.value_or(x), high.value_or(x));
}

}  // namespace brazen
