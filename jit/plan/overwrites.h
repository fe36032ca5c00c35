// Which arrays a kernel may write its results over. A chain too long for one kernel then needs no
// more memory than a short one, and an optimizer needs no second copy of its state.
#pragma once

#include <map>
#include <vector>

#include "jit/fuse/graph.h"
#include "jit/ir/kernel.h"

namespace brazen::jit {

// For each node that an element-wise phase stores, those that it has finished reading by then, at
// that very index.
std::map<int, std::vector<int>> find_overwrites(const Graph& graph, const Phase& phase);

// For each node, the kernel that stores the nearest requested nodes that depend on it, or kNone if
// several kernels do.
std::vector<int> sole_destinations(const Graph& graph, const std::map<int, int>& kernel_of_node);

}  // namespace brazen::jit
