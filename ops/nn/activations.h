// Activations, as PyTorch defines them, at their corners too. Half types are computed in float32
// and rounded once. The gradient of a finite input is finite.
#pragma once

#include <cstdint>

#include "ops/operand.h"

namespace brazen::nn {

enum class Gelu : std::uint8_t { exact, tanh };

Array gelu(const Operand& x, Gelu form = Gelu::exact);
Array silu(const Operand& x);
Array mish(const Operand& x);

Array elu(const Operand& x, double alpha = 1);
Array selu(const Operand& x);
Array leaky_relu(const Operand& x, double negative_slope = 0.01);
// With one slope, or one for each position along axis 1.
Array prelu(const Operand& x, const Array& slopes);

// Unlike clip, it passes no gradient at its bounds.
Array hardtanh(const Operand& x, double low = -1, double high = 1);
Array relu6(const Operand& x);
Array hardsigmoid(const Operand& x);
Array hardswish(const Operand& x);

// log(1 + exp(beta * x)) / beta, and x itself where beta * x is above the threshold.
Array softplus(const Operand& x, double beta = 1, double threshold = 20);
Array logsigmoid(const Operand& x);
Array softsign(const Operand& x);
// The first half along the axis, times the sigmoid of the second.
Array glu(const Operand& x, std::int64_t axis = -1);

}  // namespace brazen::nn
