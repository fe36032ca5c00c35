// Finds the pipelines that have no product: runs of kernels, such as the steps of a stencil, whose
// rows read only nearby rows of large arrays that the earlier ones write. Each stage also computes
// the margin that the later ones need, so that no block of rows waits for another.
#pragma once

#include "jit/plan/pipelines.h"

namespace brazen::jit {

// Begins with the first group, and marks the row axes of those that it takes.
Pipeline find_bands(const Graph& graph, std::span<LoweredGroup> groups, const Target& target);

}  // namespace brazen::jit
