#include "ops/utilities.h"

#include <cmath>
#include <limits>
#include <vector>

#include "ops/complex.h"
#include "ops/joining.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/reductions.h"

namespace brazen {
namespace {

Array as_end_of(const Operand& x, int axis, const Operand& end) {
  if (end.ndim() != 0) return end.array();
  Shape shape = x.shape();
  shape[axis] = 1;
  return Array(nodes::broadcast(nodes::convert(end, result_type(x, end)), shape));
}

Array rounded_floats(const Array& x, std::int64_t decimals) {
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  if (decimals > 0) {
    const Array scaled = x * scale;  // if that overflows, x has no such digits to lose
    return where(isfinite(scaled), round(scaled) / scale, x);
  }
  const Array multiple = round(x / scale);
  return where(multiple == 0, multiple, where(isinf(x), x, multiple * scale));
}

}  // namespace

Array diff(const Operand& x, std::int64_t order, std::int64_t axis,
           const std::optional<Operand>& before, const std::optional<Operand>& after) {
  const Recording recording("diff", x.site(), amp::Rule::plain);
  if (order < 0) fail<ValueError>("the order cannot be negative, got {}", order);
  const int along = checked_axis(axis, x.ndim());
  Array result(x.node());
  if (order > 0 && (before || after)) {
    std::vector<Array> parts = {result};
    if (before) parts.insert(parts.begin(), as_end_of(x, along, *before));
    if (after) parts.push_back(as_end_of(x, along, *after));
    result = concat(parts, along);
  }
  const Op op = result.dtype() == DType::boolean ? Op::not_equal : Op::subtract;
  const std::int64_t extent = result.shape()[along];
  if (order >= extent) return recording.finish(part(result, along, 0, 0), x);
  for (std::int64_t count = extent - 1; count >= extent - order; --count) {
    result = elementwise(op, part(result, along, 1, count), part(result, along, 0, count));
  }
  return recording.finish(result, x);
}

Array count_nonzero(const Operand& x, const Axes& axes, bool keepdims) {
  const Recording recording("count_nonzero", x.site());
  // A vector holds twice as many of these counters.
  const bool is_narrow = x.shape().element_count() <= std::numeric_limits<std::int32_t>::max();
  const Array counts =
      sum(astype(x, DType::boolean), axes, keepdims, is_narrow ? DType::int32 : DType::int64);
  return recording.finish(astype(counts, DType::int64));
}

Array round(const Operand& x, std::int64_t decimals) {
  if (decimals == 0 || (decimals > 0 && !is_inexact(x.dtype()))) return round(x);
  const Recording recording("round", x.site(), amp::Rule::plain);
  if (is_complex(x.dtype())) {
    return recording.finish(
        complex(rounded_floats(real(x), decimals), rounded_floats(imag(x), decimals)), x);
  }
  const DType working = is_float(x.dtype()) ? widen_half(x.dtype()) : DType::float64;
  return recording.finish(astype(rounded_floats(astype(x, working), decimals), x.dtype()), x);
}

}  // namespace brazen
