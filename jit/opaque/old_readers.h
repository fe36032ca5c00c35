// Lets a put write in place while pending nodes still read small parts of the old version, as the
// spare row of a swap does.
#pragma once

#include <optional>
#include <vector>

#include "jit/fuse/graph.h"

namespace brazen::jit {

// The slices and takes that, once stored, leave the put alone with its first operand. The graph has
// gone everywhere and has the put. Nothing if there are readers beyond it, and none if storing them
// would cost about as much as a copy.
std::optional<std::vector<NodeRef>> small_old_readers(const Graph& graph, const Node& put);

}  // namespace brazen::jit
