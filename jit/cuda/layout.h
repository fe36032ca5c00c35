// How the work of a phase is laid over a GPU's threads.
//
// A task is one position of each task axis, or one strip of a vector one. A team of threads shares
// the task's loops. What is an integer here is a constant in the kernel, and what is a Size follows
// the extents of each call.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "jit/schedule/loop_nest.h"

namespace brazen::jit {

// As the prelude's StripOf: `chunks` runs of `vector` positions, beside those of other threads.
struct StripShape {
  int vector = 1;
  int chunks = 1;
  int threads = 1;

  int lanes() const { return vector * chunks; }
  int span() const { return lanes() * threads; }
};

// A loop over an axis that is not a task axis.
struct ThreadLoop {
  bool is_shared = false;  // each member of the team takes a range; otherwise each takes it all
  int terms = 1;           // of a scalar axis in one step
  Size range;
};

struct Layout {
  enum class Kind : std::uint8_t {
    rows,     // a team is neighbours in the block, along a vector axis that is not a task axis
    columns,  // neighbours have neighbouring tasks, and a team shares the long scalar loops
    tiles,    // a block has one tile of the vector axis and a column axis
  } kind = Kind::columns;

  StripShape strip;
  int block_threads = 256;
  Size members;                 // of a team; a constant unless the kind is `columns`
  bool holds_rows = false;      // every vector axis is one strip of the team
  std::set<int> wide_accesses;  // those that move a whole run at once
  LoopNest nest;
  std::map<int, ThreadLoop> loops;  // by scope

  int tile_rows = 0;
  int tile_columns = 0;
  std::vector<int> tile_vectors;  // the elements in one read of each tile's array

  std::vector<int> digit_axes;  // the task axes, from the one that varies fastest among tasks
  std::map<int, Size> digits;   // how many values each takes
  Size tasks;
  Size blocks;
  bool needs_64_bits = false;
};

Layout plan_layout(const Schedule& schedule, const Target& target);

}  // namespace brazen::jit
