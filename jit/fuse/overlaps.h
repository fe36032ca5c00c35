// What is better stored than computed again for each of the windows that read it.
#pragma once

#include <string_view>
#include <vector>

#include "jit/fuse/recompute_cost.h"

namespace brazen::jit {

// For each node, the reason to store it, or an empty one.
//
// Windows that overlap read each element several times, as a broadcast does, but no loop order can
// undo that: a convolution of a convolution must not compute the first again for every tap. So the
// first node under them that costs at least `least_cost` is stored.
std::vector<std::string_view> reasons_under_windows(const GraphShapes& shapes,
                                                    const RecomputeCosts& costs, int least_cost);

}  // namespace brazen::jit
