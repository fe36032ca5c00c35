// The launch sizes of a phase: how much of each axis one task or strip takes, where things lie in a
// thread's scratch memory, and how many threads are worth waking. All are Sizes, so they follow the
// extents of each call without a new plan or kernel.
#pragma once

#include <map>
#include <vector>

#include "jit/schedule/loop_nest.h"

namespace brazen::jit {

// Rows of `pitch` elements, from byte `offset` of the scratch memory.
struct Region {
  Size offset;
  Size pitch;
};

struct Geometry {
  std::map<int, Size> spans;  // by task axis or strip axis
  std::vector<Region> slots;
  std::vector<Region> tiles;
  std::map<int, Region> accumulators;  // by instruction, for reductions over a scalar axis
  Size scratch_bytes;
  Size task_count;
  Size threads;
  // Whether stores bypass the cache. Loops that can do so are slower and take longer to compile,
  // so this is a guard and not an argument.
  bool streams = false;
  // Whether the phase reduces rows that fit the cache, of arrays that do not. A guard too.
  bool has_rows_in_memory = false;
  // Whether it runs for long enough that its loops must watch for an interrupt. A guard too.
  bool is_long = false;
};

Geometry plan_geometry(const Schedule& schedule, const LoopNest& nest, const Target& target,
                       int mask_bytes);

}  // namespace brazen::jit
