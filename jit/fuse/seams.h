// Where neighbouring axes of a pending value cannot be read as one, since a broadcast, a slice or a
// transpose lies under it. A loop over both would need a division for each lane. A map splits such
// a loop in two, but a reduction has a fixed order and cannot.
#pragma once

#include <cstdint>
#include <vector>

#include "jit/fuse/graph.h"

namespace brazen::jit {

// For each reshape, a bit for each of its axes that runs across a seam of its operand.
std::vector<std::uint32_t> axes_across_seams(const Graph& graph);

}  // namespace brazen::jit
