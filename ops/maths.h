// More element-wise functions, which are written in terms of those of elementwise.h. Half types are
// computed in float32 and rounded once.
#pragma once

#include <optional>

#include "ops/operand.h"

namespace brazen {

// 1 / (1 + exp(-x)), with no overflow.
Array sigmoid(const Operand& x);
Array rsqrt(const Operand& x);
Array cbrt(const Operand& x);
// sin(pi x) / (pi x), which is exactly 0 at every integer but 0.
Array sinc(const Operand& x);
Array deg2rad(const Operand& x);
Array rad2deg(const Operand& x);
// 0 below zero and 1 above it.
Array heaviside(const Operand& x, const Operand& at_zero);

// The remainder with the sign of `x`, as in C.
Array fmod(const Operand& x, const Operand& y);
// NaN only if both are.
Array fmax(const Operand& x, const Operand& y);
Array fmin(const Operand& x, const Operand& y);

Array isposinf(const Operand& x);
Array isneginf(const Operand& x);
// Replaces NaN and the infinities, those by default with the dtype's extremes.
Array nan_to_num(const Operand& x, const Operand& nan = 0,
                 const std::optional<Operand>& positive_infinity = {},
                 const std::optional<Operand>& negative_infinity = {});

// Whether abs(x - y) <= absolute + relative * abs(y). An infinity is close only to itself.
Array isclose(const Operand& x, const Operand& y, const Operand& relative = 1e-5,
              const Operand& absolute = 1e-8, bool equal_nan = false);
// These two give a 0-d array. Different shapes are not equal, even if they broadcast.
Array allclose(const Operand& x, const Operand& y, const Operand& relative = 1e-5,
               const Operand& absolute = 1e-8, bool equal_nan = false);
Array array_equal(const Operand& x, const Operand& y, bool equal_nan = false);

namespace nn {
using brazen::sigmoid;
}  // namespace nn

}  // namespace brazen
