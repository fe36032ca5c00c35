#include "ops/nn/activations.h"

#include <numbers>

#include "ops/axes.h"
#include "ops/custom.h"
#include "ops/maths.h"
#include "ops/nn/floats.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/views.h"

namespace brazen::nn {
namespace {

using Formula = Array (*)(const Array&);

constexpr double kRootOfHalf = std::numbers::sqrt2 / 2;
constexpr double kNormalPeak = kRootOfHalf * std::numbers::inv_sqrtpi;
// The tanh form of gelu is x * sigmoid(x * (kLinear + kCubic * x * x)).
constexpr double kLinear = 4 * kNormalPeak;
constexpr double kCubic = 0.044715 * kLinear;
// Beyond this its sigmoid is exactly 0 or 1.
constexpr double kSaturated = 100;

Array finish(const Recording& recording, const Array& wide, const Operand& x) {
  return recording.finish(Recording::widens_half() ? wide : narrowed(wide, x), x);
}

template <class Function>
Array activation(std::string_view op_name, const Operand& x, const Function& formula) {
  const Recording recording(op_name, x.site(), amp::Rule::plain);
  return finish(recording, formula(widened(x)), x);
}

// Backward then needs only `x`, where it would keep the costly steps of the formula too.
Array activation_with_slope(std::string_view op_name, const Operand& x, Formula formula,
                            Formula slope) {
  return activation(op_name, x, [&](const Array& wide) {
    const Array value = formula(wide);
    const Array input(x.node());
    const auto rule = [slope](std::span<const Array> gradients, std::span<const Array> saved) {
      return std::vector<std::optional<Array>>{gradients[0] * slope(widened(saved[0]))};
    };
    return with_gradient({&value, 1}, {&input, 1}, {&input, 1}, rule, x.site())[0];
  });
}

Array normal_share(const Array& x) { return 0.5 + 0.5 * erf(x * kRootOfHalf); }

Array exact_gelu(const Array& x) { return x * normal_share(x); }

Array exact_gelu_slope(const Array& x) {
  return normal_share(x) + x * kNormalPeak * exp(x * x * -0.5);
}

Array tanh_gelu(const Array& x) { return x / (1 + exp(x * (x * x * -kCubic - kLinear))); }

Array tanh_gelu_slope(const Array& x) {
  const Array near = clip(x, -kSaturated, kSaturated);
  const Array cubic = near * near * kCubic;
  const Array gate = sigmoid(near * (kLinear + cubic));
  return gate + gate * (1 - gate) * near * (kLinear + 3 * cubic);
}

Array silu_slope(const Array& x) {
  const Array gate = sigmoid(x);
  return gate + gate * (1 - gate) * x;
}

Array mish_gate(const Array& x) { return tanh(logaddexp(x, 0)); }

Array mish_slope(const Array& x) {
  const Array gate = mish_gate(x);
  return gate + (1 - gate * gate) * sigmoid(x) * x;
}

// The exponential never sees a large value, whose infinity would meet the zero of its gradient.
Array exponential_below_zero(const Array& x, double alpha) {
  const Array is_positive = x > 0;
  return where(is_positive, x, alpha * expm1(where(is_positive, 0, x)));
}

Array bounded(const Array& x, double low, double high) {
  return where(x <= low, low, where(x >= high, high, x));
}

Array hard_gate(const Array& x) { return bounded(x + 3, 0, 6) / 6; }

}  // namespace

Array gelu(const Operand& x, Gelu form) {
  return form == Gelu::exact ? activation_with_slope("gelu", x, exact_gelu, exact_gelu_slope)
                             : activation_with_slope("gelu", x, tanh_gelu, tanh_gelu_slope);
}

Array silu(const Operand& x) {
  return activation_with_slope(
      "silu", x, [](const Array& v) { return v / (1 + exp(-v)); }, silu_slope);
}

Array mish(const Operand& x) {
  return activation_with_slope(
      "mish", x, [](const Array& v) { return v * mish_gate(v); }, mish_slope);
}

Array elu(const Operand& x, double alpha) {
  return activation("elu", x, [&](const Array& v) { return exponential_below_zero(v, alpha); });
}

Array selu(const Operand& x) {
  constexpr double kAlpha = 1.6732632423543772;
  constexpr double kScale = 1.0507009873554805;
  return activation("selu", x,
                    [](const Array& v) { return kScale * exponential_below_zero(v, kAlpha); });
}

Array leaky_relu(const Operand& x, double negative_slope) {
  return activation("leaky_relu", x,
                    [&](const Array& v) { return where(v > 0, v, v * negative_slope); });
}

Array prelu(const Operand& x, const Array& slopes) {
  return activation("prelu", x, [&](const Array& v) {
    const std::int64_t channels = v.ndim() < 2 ? 1 : v.shape()[1];
    if (slopes.ndim() > 1 || (slopes.size() != 1 && slopes.size() != channels)) {
      fail<ValueError>("shape {} needs one slope or {}, got shape {}", to_string(v.shape()),
                       channels, to_string(slopes.shape()));
    }
    Shape shape;
    for (int axis = 1; axis < v.ndim(); ++axis) shape.push_back(axis == 1 ? slopes.size() : 1);
    return where(v > 0, v, v * reshape(astype(slopes, v.dtype()), shape));
  });
}

Array hardtanh(const Operand& x, double low, double high) {
  return activation("hardtanh", x, [&](const Array& v) {
    if (!(low <= high)) fail<ValueError>("the bounds are out of order: {} and {}", low, high);
    return bounded(v, low, high);
  });
}

Array relu6(const Operand& x) {
  return activation("relu6", x, [](const Array& v) { return bounded(v, 0, 6); });
}

Array hardsigmoid(const Operand& x) { return activation("hardsigmoid", x, hard_gate); }

Array hardswish(const Operand& x) {
  return activation("hardswish", x, [](const Array& v) { return v * hard_gate(v); });
}

Array softplus(const Operand& x, double beta, double threshold) {
  return activation("softplus", x, [&](const Array& v) {
    const Array scaled = v * beta;
    return where(scaled > threshold, v, logaddexp(scaled, 0) / beta);
  });
}

Array logsigmoid(const Operand& x) {
  return activation("logsigmoid", x, [](const Array& v) { return -logaddexp(-v, 0); });
}

Array softsign(const Operand& x) {
  return activation("softsign", x, [](const Array& v) { return v / (1 + abs(v)); });
}

Array glu(const Operand& x, std::int64_t axis) {
  return activation("glu", x, [&](const Array& v) {
    const int along = checked_axis(axis, v.ndim());
    const std::int64_t half = v.shape()[along] / 2;
    if (v.shape()[along] % 2 != 0) {
      fail<ValueError>("axis {} of shape {} must have an even extent", axis, to_string(v.shape()));
    }
    return part(v, along, 0, half) * sigmoid(part(v, along, half, half));
  });
}

}  // namespace brazen::nn
