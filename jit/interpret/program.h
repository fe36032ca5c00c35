// One phase of a kernel, in the form that the interpreter runs: a tree of closures, each of which
// takes a block of lanes through one precompiled loop.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "jit/ir/index.h"

namespace brazen::jit {

// The blocks of a few values fit the first-level cache.
inline constexpr std::int64_t kBlockBytes = 4096;
inline constexpr std::int64_t kMostBlockLanes = 1024;

// An axis has three variables: its position, and the range of its task, strip or loop.
constexpr int first_variable(int axis) { return kMaxAxes + axis; }
constexpr int end_variable(int axis) { return 2 * kMaxAxes + axis; }

// What one thread needs to run a program.
struct Frame {
  const std::int64_t* words;  // the launch's arguments
  char* own;                  // blocks, uniform values and accumulators
  char* scratch;              // what the geometry lays out
  void** values;              // where each value is now
  std::int64_t task;
  std::int64_t count;  // the lanes of this block; 1 outside a loop over lanes
  std::array<std::int64_t, 3 * kMaxAxes> variables;
};

using Action = std::move_only_function<void(Frame&) const>;
using Actions = std::vector<Action>;

inline void run(const Actions& actions, Frame& frame) {
  for (const Action& action : actions) action(frame);
}

struct InterpretedPhase {
  Actions once;
  Actions each_task;
  std::vector<int> value_offsets;  // in the frame's own memory, as is the next
  int table_offset = 0;
  int own_bytes = 0;

  // As a compiled PhaseFunction does. Throws Interrupted.
  void operator()(const std::int64_t* words, std::int64_t begin, std::int64_t end,
                  void* memory) const {
    Frame frame;  // NOLINT(*-member-init): a loop sets its variables.
    frame.words = words;
    frame.own = static_cast<char*>(memory);
    frame.scratch = frame.own + own_bytes;
    frame.values = reinterpret_cast<void**>(frame.own + table_offset);
    frame.count = 1;
    for (void** value = frame.values; const int offset : value_offsets)
      *value++ = frame.own + offset;
    run(once, frame);
    for (frame.task = begin; frame.task < end; ++frame.task) run(each_task, frame);
  }
};

}  // namespace brazen::jit
