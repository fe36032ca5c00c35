#include "ops/optim/rules.h"

#include <cmath>

#include "ops/host.h"
#include "ops/nodes.h"
#include "ops/operators.h"

namespace brazen::optim {
namespace {

// Makes the scalars of a rule. They are operands of its kernel, so new values compile nothing.
class Scalars {
 public:
  Scalars(const StepCount& count, DType dtype) : count_(count), dtype_(dtype) {}

  Array operator()(double value) const { return Array(nodes::constant(value, dtype_)); }
  Array operator()(const Array& value) const { return astype(value, dtype_); }
  // Nothing in place of a 0, whose term is left out.
  std::optional<Array> unless_zero(double value) const {
    return value == 0 ? std::nullopt : std::optional((*this)(value));
  }
  // The formula is worked out in float64, wherever the count is.
  template <class Formula>
  Array of_count(const Formula& formula) const {
    if (count_.on_device) return (*this)(formula(*count_.on_device));
    return (*this)(formula(static_cast<double>(count_.on_host)));
  }

 private:
  const StepCount& count_;
  DType dtype_;
};

using brazen::pow;
using brazen::sqrt;
using brazen::where;
double pow(double base, double exponent) { return std::pow(base, exponent); }
double sqrt(double value) { return std::sqrt(value); }
double where(bool condition, double first, double second) { return condition ? first : second; }

// The direction in which the parameter must fall.
struct Slope {
  bool maximize;
  std::optional<Array> weight_decay;

  Array operator()(const Array& value, Array gradient) const {
    if (maximize) gradient = -gradient;
    return weight_decay ? gradient + *weight_decay * value : gradient;
  }
};

// Keeps a part of a moment, and makes up the rest from a new sample.
struct Average {
  Average(const Scalars& scalar, double decay) : kept(scalar(decay)), rest(scalar(1 - decay)) {}

  const Array& operator()(std::optional<Array>& moment, const Array& sample) const {
    return moment.emplace(moment ? kept * *moment + rest * sample : rest * sample);
  }

  Array kept;
  Array rest;
};

Rule rule(const SGDOptions& options, const Scalars& scalar) {
  std::optional<Array> undamped;
  if (options.dampening != 0) {
    // A first step that was skipped has left zeros.
    undamped = scalar.of_count(
        [&](const auto& count) { return 1 - options.dampening * where(count > 1, 1, count * 0); });
  }
  return [undamped, nesterov = options.nesterov, lr = scalar(options.lr),
          momentum = scalar.unless_zero(options.momentum),
          slope = Slope{options.maximize, scalar.unless_zero(options.weight_decay)}](
             const Array& value, const Array& gradient, Moments& moments) {
    const Array step = slope(value, gradient);
    if (!momentum) return value - lr * step;
    std::optional<Array>& velocity = moments[0];
    velocity = velocity ? *momentum * *velocity + (undamped ? *undamped * step : step) : +step;
    return value - lr * (nesterov ? step + *momentum * *velocity : *velocity);
  };
}

// `shrink` multiplies the parameter.
template <class Settings>
Rule adam(const Settings& options, const Scalars& scalar, double weight_decay, double shrink) {
  const auto [first_decay, second_decay] = options.betas;
  return [amsgrad = options.amsgrad, eps = scalar(options.eps),
          shrink = shrink == 1 ? std::nullopt : std::optional(scalar(shrink)),
          slope = Slope{options.maximize, scalar.unless_zero(weight_decay)},
          first = Average(scalar, first_decay), second = Average(scalar, second_decay),
          step_size = scalar.of_count(
              [&](const auto& count) { return options.lr / (1 - pow(first_decay, count)); }),
          unbias = scalar.of_count([&](const auto& count) {
            return 1 / sqrt(1 - pow(second_decay, count));
          })](const Array& value, const Array& gradient, Moments& moments) {
    auto& [mean, mean_square, peak] = moments;
    const Array step = slope(value, gradient);
    first(mean, step);
    second(mean_square, step * step);
    if (amsgrad) peak = peak ? maximum(*peak, *mean_square) : +*mean_square;
    const Array spread = sqrt(amsgrad ? *peak : *mean_square) * unbias + eps;
    return (shrink ? *shrink * value : value) - step_size * *mean / spread;
  };
}

Rule rule(const AdamOptions& options, const Scalars& scalar) {
  return adam(options, scalar, options.weight_decay, 1);
}

Rule rule(const AdamWOptions& options, const Scalars& scalar) {
  return adam(options, scalar, 0, 1 - options.lr * options.weight_decay);
}

Rule rule(const RMSpropOptions& options, const Scalars& scalar) {
  return [centered = options.centered, lr = scalar(options.lr), eps = scalar(options.eps),
          momentum = scalar.unless_zero(options.momentum), average = Average(scalar, options.alpha),
          slope = Slope{options.maximize, scalar.unless_zero(options.weight_decay)}](
             const Array& value, const Array& gradient, Moments& moments) {
    auto& [mean_square, velocity, mean] = moments;
    Array step = slope(value, gradient);
    Array variance = average(mean_square, step * step);
    // Rounding can take the difference below 0 if the gradient is steady.
    if (centered) variance = maximum(variance - square(average(mean, step)), 0);
    step = step / (sqrt(variance) + eps);
    if (momentum) step = velocity.emplace(velocity ? *momentum * *velocity + step : step);
    return value - lr * step;
  };
}

}  // namespace

std::int64_t StepCount::read() const {
  return on_device ? item<std::int64_t>(*on_device) : on_host;
}

std::array<std::string_view, 3> moment_names(const Options& options) {
  if (std::holds_alternative<SGDOptions>(options)) return {"momentum_buffer"};
  if (std::holds_alternative<RMSpropOptions>(options))
    return {"square_avg", "momentum_buffer", "grad_avg"};
  return {"exp_avg", "exp_avg_sq", "max_exp_avg_sq"};
}

Rule make_rule(const Options& options, const StepCount& count, DType dtype) {
  return std::visit([&](const auto& own) { return rule(own, Scalars(count, dtype)); }, options);
}

}  // namespace brazen::optim
