// Order statistics. Floats keep their dtype; integers are worked on in float64 and give
// default_float, unless the method only picks an element.
#pragma once

#include <cstdint>
#include <string_view>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

// With NumPy's names and meanings.
enum class QuantileMethod : std::uint8_t {
  linear,
  midpoint,
  averaged_inverted_cdf,
  interpolated_inverted_cdf,
  hazen,
  weibull,
  median_unbiased,
  normal_unbiased,
  // These pick an element.
  lower,
  higher,
  nearest,
  inverted_cdf,
  closest_observation,
};

// Throws ValueError for a name that is none of those.
QuantileMethod quantile_method(std::string_view name);

// The result is NaN where there are no elements, or one is NaN.
Array median(const Operand& x, const Axes& axes = {}, bool keepdims = false);
// The axes of `q`, which is evaluated and must be from 0 to 1, come first in the result.
Array quantile(const Operand& x, const Operand& q, const Axes& axes = {}, bool keepdims = false,
               QuantileMethod method = QuantileMethod::linear);
// With `q` from 0 to 100.
Array percentile(const Operand& x, const Operand& q, const Axes& axes = {}, bool keepdims = false,
                 QuantileMethod method = QuantileMethod::linear);

// The same, of the elements that are not NaN.
Array nanmedian(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array nanquantile(const Operand& x, const Operand& q, const Axes& axes = {}, bool keepdims = false,
                  QuantileMethod method = QuantileMethod::linear);
Array nanpercentile(const Operand& x, const Operand& q, const Axes& axes = {},
                    bool keepdims = false, QuantileMethod method = QuantileMethod::linear);

}  // namespace brazen
