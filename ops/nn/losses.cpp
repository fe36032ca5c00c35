// The losses that compare element by element.
#include "ops/nn/losses.h"

#include <string_view>

#include "ops/custom.h"
#include "ops/nn/floats.h"
#include "ops/nn/norms.h"
#include "ops/nn/reduced.h"
#include "ops/operators.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::nn {
namespace {

// `formula` takes the input and the target, in one dtype.
template <class Formula>
Array paired_loss(std::string_view op_name, const Operand& x, const Array& target,
                  Reduction reduction, const Formula& formula) {
  const Recording recording(op_name, x.site());
  if (x.shape() != target.shape()) {
    fail<ValueError>("the input has shape {} and the target {}; reshape or broadcast one of them",
                     to_string(x.shape()), to_string(target.shape()));
  }
  const DType dtype = widen_half(float_type(result_type(x, target)));
  return recording.finish(
      reduced(formula(widened(astype(x, dtype)), astype(target, dtype)), reduction));
}

Array weighted(const Array& losses, const std::optional<Array>& weight) {
  return weight ? losses * broadcast_to(astype(*weight, losses.dtype()), losses.shape()) : losses;
}

// A square up to `bend`, and from there on a line of slope 1.
Array rounded_distance(const Array& difference, double bend) {
  Array distance = abs(difference);
  if (bend == 0) return distance;
  return where(distance < bend, difference * difference * (0.5 / bend), distance - 0.5 * bend);
}

Array bounded_log(const Array& logarithm) { return maximum(logarithm, -100); }

// A probability of 0 or 1 gets a finite gradient, which still leads toward the target.
std::vector<std::optional<Array>> binary_gradients(std::span<const Array> gradients,
                                                   std::span<const Array> saved) {
  constexpr float kLeastVariance = 1e-12F;
  const Array& p = saved[0];
  return {gradients[0] * (p - saved[1]) / maximum(p * (1 - p), kLeastVariance),
          gradients[0] * (bounded_log(log1p(-p)) - bounded_log(log(p)))};
}

}  // namespace

Array reduced(const Array& losses, Reduction reduction) {
  if (reduction == Reduction::none) return losses;
  if (reduction == Reduction::mean) return mean(losses);
  if (reduction == Reduction::sum || losses.ndim() == 0) return sum(losses);
  return sum(losses) / losses.shape()[0];
}

Array mse_loss(const Operand& x, const Array& target, Reduction reduction) {
  return paired_loss("mse_loss", x, target, reduction,
                     [](const Array& v, const Array& t) { return square(v - t); });
}

Array l1_loss(const Operand& x, const Array& target, Reduction reduction) {
  return paired_loss("l1_loss", x, target, reduction,
                     [](const Array& v, const Array& t) { return abs(v - t); });
}

Array smooth_l1_loss(const Operand& x, const Array& target, Reduction reduction, double beta) {
  return paired_loss("smooth_l1_loss", x, target, reduction, [&](const Array& v, const Array& t) {
    if (!(beta >= 0)) fail<ValueError>("beta cannot be negative, got {}", beta);
    return rounded_distance(v - t, beta);
  });
}

Array huber_loss(const Operand& x, const Array& target, Reduction reduction, double delta) {
  return paired_loss("huber_loss", x, target, reduction, [&](const Array& v, const Array& t) {
    if (!(delta > 0)) fail<ValueError>("delta must be positive, got {}", delta);
    return rounded_distance(v - t, delta) * delta;
  });
}

Array binary_cross_entropy(const Operand& probabilities, const Array& target,
                           const std::optional<Array>& weight, Reduction reduction) {
  const auto formula = [&](const Array& p, const Array& t) {
    const Array losses = (t - 1) * bounded_log(log1p(-p)) - t * bounded_log(log(p));
    const std::array inputs = {p, t};
    return weighted(with_gradient({&losses, 1}, inputs, inputs, binary_gradients, Site())[0],
                    weight);
  };
  return paired_loss("binary_cross_entropy", probabilities, target, reduction, formula);
}

Array binary_cross_entropy_with_logits(const Operand& logits, const Array& target,
                                       const std::optional<Array>& weight, Reduction reduction,
                                       const std::optional<Array>& positive_weight) {
  const auto formula = [&](const Array& x, const Array& t) {
    // One side takes the gradient at 0, which abs and relu would both drop.
    const Array is_negative = x < 0;
    const Array low = where(is_negative, x, 0);
    const Array high = where(is_negative, 0, x);
    const Array tail = log1p(exp(low - high));
    return weighted(weighted(t * (tail - low), positive_weight) + (1 - t) * (tail + high), weight);
  };
  return paired_loss("binary_cross_entropy_with_logits", logits, target, reduction, formula);
}

Array kl_div(const Operand& log_probabilities, const Array& target, Reduction reduction,
             bool log_target) {
  const auto formula = [&](const Array& x, const Array& t) {
    return log_target ? exp(t) * (t - x) : t * (log(where(t == 0, 1, t)) - x);
  };
  return paired_loss("kl_div", log_probabilities, target, reduction, formula);
}

Array cosine_similarity(const Operand& x, const Array& y, std::int64_t axis, double eps) {
  const Recording recording("cosine_similarity", x.site());
  const Shape shape = broadcast_shapes(x.shape(), y.shape());
  const DType dtype = widen_half(float_type(result_type(x, y)));
  const auto direction = [&](const Operand& v) {
    return normalize(broadcast_to(astype(v, dtype), shape), 2, {axis}, eps);
  };
  return recording.finish(sum(direction(x) * direction(y), axis));
}

}  // namespace brazen::nn
