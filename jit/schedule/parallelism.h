// Whether a schedule can keep a device busy, and what kind of cut would help if it cannot. Values
// are numbered as in the phase, of which the schedule may hold an unrolled form.
#pragma once

#include <vector>

#include "jit/schedule/schedule.h"

namespace brazen::jit {

// Whether it has too few tasks for the threads, and enough work for that to matter.
bool leaves_threads_idle(const Phase& phase, const Schedule& schedule, const Target& target);

struct Remedy {
  std::int64_t block_length = 0;  // if the outer reduction should be taken in blocks
  bool separates_loops = false;   // else, whether its other loops should be phases of their own
};

// For a schedule that does. The `nested` reductions run once for each term of the outer one.
Remedy choose_remedy(const Phase& phase, const Schedule& schedule, const Target& target,
                     int outer_axis, const std::vector<int>& nested);

}  // namespace brazen::jit
