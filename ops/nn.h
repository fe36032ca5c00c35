// Functions for neural networks. They are plain composites: the fuser knows none of them by name.
#pragma once

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {
namespace nn {

// Computed in float32 or wider; the result has the dtype of `x`, or default_float for integers.
Array softmax(const Operand& x, const Axes& axes = -1);
Array log_softmax(const Operand& x, const Axes& axes = -1);

// log(sum(exp(x))) with no overflow. Half types give float32, and integers default_float.
Array logsumexp(const Operand& x, const Axes& axes = {}, bool keepdims = false);

Array relu(const Operand& x);

}  // namespace nn

using nn::log_softmax;
using nn::logsumexp;
using nn::softmax;

}  // namespace brazen
