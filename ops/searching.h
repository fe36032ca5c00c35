// Finding where values belong among others. Integers meet floats in float64 here.
#pragma once

#include <optional>

#include "ops/operand.h"

namespace brazen {

// Of the elements that equal a value.
enum class Side : bool { left, right };

// Where each value would go in `sorted`, which has one axis and is as sort would leave it, or
// becomes so when taken at `sorter`.
Array searchsorted(const Operand& sorted, const Operand& values, Side side = Side::left,
                   const std::optional<Array>& sorter = {});

// The bin of each element, between edges that ascend or descend. A bin has its lesser edge, or with
// `right` its greater one. It evaluates the edges.
Array digitize(const Operand& x, const Operand& edges, bool right = false);

// Whether each element of `x` equals one of `members`, or with `invert` none.
Array isin(const Operand& x, const Operand& members, bool invert = false);

struct Extrapolation {
  std::optional<Operand> left{};  // by default, the first and the last value
  std::optional<Operand> right{};
  std::optional<double> period{};  // with this, the points may be in any order
};

// At `x`, the straight lines between ascending `points` that have these `values`. The result is
// float64 or complex128.
Array interp(const Operand& x, const Operand& points, const Operand& values,
             const Extrapolation& outside = {});

}  // namespace brazen
