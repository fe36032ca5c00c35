#include "ops/statistics.h"

#include "ops/complex.h"
#include "ops/host.h"
#include "ops/joining.h"
#include "ops/matmul.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen {
namespace {

// In the shape of `x` along the axes, and 1 or that elsewhere.
Array aligned_weights(const Array& weights, const Shape& shape, const Axes& axes) {
  if (weights.shape() == shape) return weights;
  if (axes.is_all()) {
    fail<TypeError>("weights of shape {} for shape {} need an axis", to_string(weights.shape()),
                    to_string(shape));
  }
  const Shape list = axes.in_order(shape.rank());
  Shape expected;
  for (const std::int64_t axis : list) expected.push_back(shape[axis]);
  if (weights.shape() != expected) {
    fail<ValueError>("the weights must have shape {} or {}, got {}", to_string(shape),
                     to_string(expected), to_string(weights.shape()));
  }
  Shape leading;
  while (leading.rank() < list.rank()) leading.push_back(leading.rank());
  while (expected.rank() < shape.rank()) expected.push_back(1);
  return moveaxis(reshape(weights, expected), Axes(leading), axes);
}

// Integers are worked on in float64, as mean does.
std::pair<Array, Array> weighted_mean(const Operand& x, const Axes& axes,
                                      const std::optional<Array>& weights, bool keepdims) {
  if (!weights) {
    const Array plain = mean(x, axes, keepdims);
    double count = 1;
    for (const std::int64_t axis : axes.in_order(x.ndim())) count *= x.shape()[axis];
    return {plain, astype(count, plain.dtype())};
  }
  const DType common = result_type(x, *weights);
  const DType working = is_inexact(common) ? widen_half(common) : DType::float64;
  const DType result = is_inexact(common) ? working : default_float();
  const Array factors = astype(aligned_weights(*weights, x.shape(), axes), working);
  const Array total = sum(factors, axes, keepdims);
  return {astype(sum(astype(x, working) * factors, axes, keepdims) / total, result),
          astype(total, result)};
}

Array variables_in_rows(const Array& x, bool rows_are_variables) {
  if (x.ndim() > 2) fail<ValueError>("needs at most 2 axes, got shape {}", to_string(x.shape()));
  if (x.ndim() < 2) return reshape(x, {1, x.size()});
  return rows_are_variables ? x : transpose(x);
}

Array all_variables(const Operand& x, const Observations& observations) {
  Array rows = variables_in_rows(Array(x.node()), observations.rows_are_variables);
  const auto& more = observations.more;
  const bool has_complex = is_complex(x.dtype()) || (more && is_complex(more->dtype()));
  const DType dtype = observations.dtype.value_or(has_complex ? DType::complex128 : DType::float64);
  if (!is_inexact(dtype)) fail<TypeError>("the dtype must be inexact, got {}", name(dtype));
  rows = astype(rows, widen_half(dtype));
  if (!more) return rows;
  // As in NumPy, a single row of these is one variable either way.
  const bool is_one_row = more->ndim() == 2 && more->shape()[0] == 1;
  const Array others = variables_in_rows(*more, observations.rows_are_variables || is_one_row);
  return concat({rows, astype(others, rows.dtype())});
}

Array checked_weights(std::string_view kind, const Array& weights, const Array& rows) {
  if (weights.shape() != Shape{rows.shape()[1]}) {
    fail<ValueError>("{} observations need as many {}, got shape {}", rows.shape()[1], kind,
                     to_string(weights.shape()));
  }
  if (item<bool>(any(weights < 0))) fail<ValueError>("{} cannot be negative", kind);
  return astype(weights, part_type(rows.dtype()));
}

// Always a matrix, in float32 or wider.
Array covariances(const Operand& x, const Observations& observations, double correction) {
  const Array rows = all_variables(x, observations);
  std::optional<Array> weights;
  if (const auto& counts = observations.frequencies) {
    weights = checked_weights("fweights", *counts, rows);
    if (item<bool>(any(*counts != round(*counts)))) fail<TypeError>("fweights must be integers");
  }
  std::optional<Array> importance;
  if (observations.weights) {
    importance = checked_weights("aweights", *observations.weights, rows);
    weights = weights ? *weights * *importance : *importance;
  }
  const Array deviations = rows - average(rows, 1, weights, true);
  const Array total = weights ? sum(*weights) : astype(rows.shape()[1], part_type(rows.dtype()));
  const Array freedom =
      importance ? total - correction * sum(*weights * *importance) / total : total - correction;
  const Array other = weights ? deviations * *weights : deviations;
  return matmul(deviations, is_complex(rows.dtype()) ? conj(other) : other, {.transpose_b = true}) /
         maximum(freedom, 0);
}

Array as_result(const Array& matrix, const Observations& observations) {
  return astype(matrix.size() == 1 ? reshape(matrix, {}) : matrix,
                observations.dtype.value_or(matrix.dtype()));
}

}  // namespace

Array average(const Operand& x, const Axes& axes, const std::optional<Array>& weights,
              bool keepdims) {
  const Recording recording("average", x.site(), amp::Rule::accumulating);
  return recording.finish(weighted_mean(x, axes, weights, keepdims).first, x);
}

std::pair<Array, Array> average_and_weight(const Operand& x, const Axes& axes,
                                           const std::optional<Array>& weights, bool keepdims) {
  const Recording recording("average", x.site(), amp::Rule::accumulating);
  const auto [value, total] = weighted_mean(x, axes, weights, keepdims);
  return {recording.finish(value, x),
          recording.finish(nodes::broadcast(total.share_node(), value.shape()), x)};
}

Array ptp(const Operand& x, const Axes& axes, bool keepdims) {
  const Recording recording("ptp", x.site(), amp::Rule::picking);
  return recording.finish(max(x, axes, keepdims) - min(x, axes, keepdims), x);
}

Array cov(const Operand& x, const Observations& observations, double correction) {
  const Recording recording("cov", x.site());
  return recording.finish(as_result(covariances(x, observations, correction), observations));
}

Array corrcoef(const Operand& x, const Observations& observations) {
  const Recording recording("corrcoef", x.site());
  const Array matrix = covariances(x, observations, 1);
  const std::int64_t count = matrix.shape()[0];
  const Array diagonal(nodes::slice(nodes::flatten(matrix.share_node()), 0, 0, count + 1, count));
  const Array spread = sqrt(real(diagonal));
  const Array ratios = matrix / reshape(spread, {count, 1}) / spread;
  // Rounding can take a ratio past 1.
  const auto bounded = [](const Array& part) { return clip(part, -1, 1); };
  const Array result = is_complex(ratios.dtype())
                           ? complex(bounded(real(ratios)), bounded(imag(ratios)))
                           : bounded(ratios);
  return recording.finish(as_result(result, observations));
}

}  // namespace brazen
