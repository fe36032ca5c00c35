// What a loop over lanes should fetch ahead, where the processor would not or not soon enough.
#pragma once

#include <vector>

#include "jit/cpu/geometry.h"
#include "jit/cpu/stretch.h"

namespace brazen::jit {

struct Prefetch {
  int access;     // an instruction that is contiguous along the lanes
  Size distance;  // from its element
  bool is_for_next_row = false;
};

std::vector<Prefetch> find_prefetches(const Schedule& schedule, const LoopNest& nest,
                                      const Geometry& geometry, int loop);

// For a stretch that has none of those.
std::vector<Prefetch> prefetches_along(const Stretch& stretch, const Schedule& schedule,
                                       const Geometry& geometry, const Scope& loop);

}  // namespace brazen::jit
