// Schedules a fused group. Where its reductions leave too few independent tasks for the threads, it
// is cut into phases that pass small temporaries: partial results for fixed blocks, then their
// combination in the order that an unsplit reduction would use.
#pragma once

#include <vector>

#include "jit/schedule/schedule.h"

namespace brazen::jit {

// One group of fused ops, ready to emit. Its phases run one after another.
struct Kernel {
  std::vector<Schedule> phases;
  std::vector<Temporary> temporaries;
  int widest_element = 0;
  bool depends_on_heat = false;
};

Kernel schedule_kernel(const Phase& phase, const Target& target, bool is_hot);

}  // namespace brazen::jit
