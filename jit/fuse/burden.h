// Finds the pending values that cost more to keep pending than to store.
#pragma once

#include <vector>

#include "jit/fuse/graph.h"

namespace brazen::jit {

// The held nodes that keep alive a long chain which nothing else holds, as the state of a loop
// does, or more bytes than their own, as a loss that is kept for a plot does.
std::vector<NodeRef> burdened_nodes(const Graph& graph);

}  // namespace brazen::jit
