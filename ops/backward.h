// The backward half of a training step.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/operand.h"

namespace brazen {

struct BackwardOptions {
  bool retain_graph = false;     // true: the loss can be differentiated again
  std::optional<Array> scale{};  // multiplies the gradients, from the start of the pass
};

// Launches the loss, its gradients and what else is pending on the same forward pass, such as
// running statistics, and does not wait for a GPU. The gradients are stored and have no history. A
// target gets none if it is stopped or not a float, or if the loss does not depend on it.
//
// The history between the targets and the loss then ends, which frees the activations and lets an
// update write over the targets.
std::vector<std::optional<Array>> backward(const Operand& loss, std::span<const Array> targets,
                                           const BackwardOptions& options = {});

}  // namespace brazen
