// Gradients that users write.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ops/operand.h"

namespace brazen {

// From a gradient for each output, and the saved arrays, to one for each input. Nothing stands for
// zeros. It may be destroyed on any thread, and must not evaluate arrays then.
using GradientFunction = std::function<std::vector<std::optional<Array>>(
    std::span<const Array> gradients, std::span<const Array> saved)>;

// New arrays with the values of `outputs`, whose gradients reach `inputs` by `rule` and no other
// way. Arrays that the rule needs belong in `saved`: history then keeps them within its budget,
// which it cannot do for those that the rule captures.
std::vector<Array> with_gradient(std::span<const Array> outputs, std::span<const Array> inputs,
                                 std::span<const Array> saved, GradientFunction rule,
                                 Site site = Site::here());

}  // namespace brazen
