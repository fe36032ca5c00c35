// Weighted means, ranges and covariances.
#pragma once

#include <optional>
#include <utility>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

// The weights have the shape of `x`, or that of its `axes`. Dtypes are as for mean.
Array average(const Operand& x, const Axes& axes = {}, const std::optional<Array>& weights = {},
              bool keepdims = false);
// That, and in the same shape the sum of the weights.
std::pair<Array, Array> average_and_weight(const Operand& x, const Axes& axes = {},
                                           const std::optional<Array>& weights = {},
                                           bool keepdims = false);

// max - min, in the dtype of `x`.
Array ptp(const Operand& x, const Axes& axes = {}, bool keepdims = false);

struct Observations {
  std::optional<Array> more{};  // further variables, in the same form
  bool rows_are_variables = true;
  std::optional<DType> dtype{};  // or else float64 or complex128, as in NumPy
  // One for each observation. They are evaluated, to check them.
  std::optional<Array> frequencies{};
  std::optional<Array> weights{};
};

// Between each pair of the variables of a 1-d or 2-d array, and 0-d if there is only one.
Array cov(const Operand& x, const Observations& observations = {}, double correction = 1);
Array corrcoef(const Operand& x, const Observations& observations = {});

}  // namespace brazen
