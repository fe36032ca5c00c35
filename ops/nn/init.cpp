#include "ops/nn/init.h"

#include <cmath>
#include <numbers>

#include "ops/creation.h"
#include "ops/gradients.h"
#include "ops/linalg.h"
#include "ops/linalg_products.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/random.h"
#include "ops/recording.h"
#include "ops/views.h"

namespace brazen::nn::init {
namespace {

// An array that was placed on a device stays there.
template <class Values>
Array fill(std::string_view op_name, const Array& x, const Values& values) {
  const Recording recording(op_name, Site());
  update(x, Array(nodes::beside(values().share_node(), *x.node())));
  return x;
}

DType drawn_type(const Array& x) {
  if (!is_float(x.dtype())) fail<TypeError>("needs a float array, got {}", name(x.dtype()));
  return widen_half(x.dtype());
}

void check_bounds(double low, double high) {
  if (!(low <= high)) fail<ValueError>("the bounds are out of order: {} and {}", low, high);
}

// The product of the extents from `first` on, of weights.
std::int64_t count_from(const Array& x, int first) {
  if (x.ndim() < 2) fail<ValueError>("needs at least 2 axes, got shape {}", to_string(x.shape()));
  return Shape(std::span(x.shape().begin() + first, x.shape().end())).element_count();
}

double deviation_for(const Array& x, double gain, Fan fan) {
  const auto taps = static_cast<double>(count_from(x, 2));
  const double in = static_cast<double>(x.shape()[1]) * taps;
  const double out = static_cast<double>(x.shape()[0]) * taps;
  if (x.size() == 0) return 0;
  if (fan == Fan::mean) return gain / std::sqrt((in + out) / 2);
  return gain / std::sqrt(fan == Fan::in ? in : out);
}

// Winitzki's estimate is right to 2 parts in 1,000, and each of Halley's steps triples the digits.
Array inverse_erf(const Array& y) {
  constexpr double kShape = 0.147;
  const Array logarithm = log1p(-y * y);
  const Array middle = 2 / (std::numbers::pi * kShape) + logarithm / 2;
  Array x = copysign(sqrt(abs(sqrt(middle * middle - logarithm / kShape) - middle)), y);
  for (int step = 0; step < 2; ++step) {
    const Array error = erf(x) - y;
    x = x - error / (2 * std::numbers::inv_sqrtpi * exp(-x * x) + x * error);
  }
  return x;
}

}  // namespace

Array constant(const Array& x, const Scalar& value) {
  return fill("constant", x, [&] { return full(x.shape(), value, x.dtype()); });
}

Array eye(const Array& x) {
  return fill("eye", x, [&] {
    if (x.ndim() != 2) fail<ValueError>("needs 2 axes, got shape {}", to_string(x.shape()));
    return brazen::eye(x.shape()[0], x.shape()[1], 0, x.dtype());
  });
}

Array uniform(const Array& x, double low, double high) {
  return fill("uniform", x, [&] {
    check_bounds(low, high);
    return rand(x.shape(), drawn_type(x)) * (high - low) + low;
  });
}

Array normal(const Array& x, double mean, double deviation) {
  return fill("normal", x, [&] {
    if (!(deviation >= 0)) fail<ValueError>("std cannot be negative, got {}", deviation);
    return randn(x.shape(), drawn_type(x)) * deviation + mean;
  });
}

// By the inverse of the distribution function, in float64 for the sake of its tails.
Array truncated_normal(const Array& x, double mean, double deviation, double low, double high) {
  constexpr double kBelowOne = 1 - 0x1p-50;
  return fill("trunc_normal", x, [&] {
    const DType dtype = drawn_type(x);
    check_bounds(low, high);
    if (!(deviation > 0)) fail<ValueError>("std must be positive, got {}", deviation);
    const double unit = deviation * std::numbers::sqrt2;
    const double first = std::max(std::erf((low - mean) / unit), -kBelowOne);
    const double last = std::min(std::erf((high - mean) / unit), kBelowOne);
    if (!(first <= last)) {
      fail<ValueError>("{} to {} is too far from the mean {} for std {}", low, high, mean,
                       deviation);
    }
    const Array shares = rand(x.shape(), DType::float64) * (last - first) + first;
    return astype(clip(inverse_erf(shares) * unit + mean, low, high), dtype);
  });
}

Array orthogonal(const Array& x, double gain) {
  return fill("orthogonal", x, [&] {
    const std::int64_t columns = count_from(x, 1);
    const std::int64_t rows = x.shape()[0];
    const auto [q, r] =
        linalg::qr(randn({std::max(rows, columns), std::min(rows, columns)}, drawn_type(x)));
    // Without these signs, some matrices would be likelier than others.
    const Array basis = where(diagonal(r) < 0, -q, q) * gain;
    return reshape(rows < columns ? transpose(basis) : basis, x.shape());
  });
}

Array scaled_uniform(const Array& x, double gain, Fan fan) {
  const double bound = std::numbers::sqrt3 * deviation_for(x, gain, fan);
  return uniform(x, -bound, bound);
}

Array scaled_normal(const Array& x, double gain, Fan fan) {
  return normal(x, 0, deviation_for(x, gain, fan));
}

double calculate_gain(std::string_view nonlinearity, std::optional<double> slope) {
  for (const std::string_view linear : {"linear", "conv1d", "conv2d", "conv3d", "conv_transpose1d",
                                        "conv_transpose2d", "conv_transpose3d", "sigmoid"}) {
    if (nonlinearity == linear) return 1;
  }
  if (nonlinearity == "tanh") return 5.0 / 3;
  if (nonlinearity == "relu") return std::numbers::sqrt2;
  if (nonlinearity == "selu") return 0.75;
  if (nonlinearity == "leaky_relu") return std::sqrt(2 / (1 + std::pow(slope.value_or(0.01), 2)));
  fail<ValueError>(
      "no gain is known for '{}'; use linear, a convolution, sigmoid, tanh, relu, leaky_relu or "
      "selu",
      nonlinearity);
}

}  // namespace brazen::nn::init
