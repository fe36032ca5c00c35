// Functions for neural networks. They are plain composites: the fuser knows none of them by name.
#pragma once

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {
namespace nn {

// Computed in float32 or wider; the result has the dtype of `x`, or default_float for integers.
Array softmax(const Operand& x, const Axes& axes = -1);
Array log_softmax(const Operand& x, const Axes& axes = -1);

Array relu(const Operand& x);

}  // namespace nn

using nn::log_softmax;
using nn::softmax;

}  // namespace brazen
