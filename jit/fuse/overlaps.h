// Windows that overlap read each element several times, as a broadcast does, but no loop order can
// undo that. A convolution of a convolution must not compute the first again for every tap.
#pragma once

#include <vector>

#include "jit/fuse/recompute_cost.h"

namespace brazen::jit {

// The nodes that cost at least `least_cost` and that such windows read, with only views and cheaper
// nodes between.
std::vector<bool> find_costly_under_overlaps(const GraphShapes& shapes, const RecomputeCosts& costs,
                                             int least_cost);

}  // namespace brazen::jit
