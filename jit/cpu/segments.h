// Cuts a long vector loop into several short ones over the same strip.
//
// A long chain of dependent instructions fills the processor's window with one iteration, which
// then waits on its own latencies. Short loops overlap many iterations, at the price of passing a
// few values through the first-level cache. Unrolling would do the same, but multiply compile time.
#pragma once

#include "jit/schedule/loop_nest.h"

namespace brazen::jit {

void segment_long_loops(const Phase& phase, LoopNest& nest);

}  // namespace brazen::jit
