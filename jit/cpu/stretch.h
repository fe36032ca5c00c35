// The stretches of a loop over lanes that meet no edge of a pad, a roll or a written region, and no
// tail. There a hot kernel needs no mask, clamp or select for those, and takes several vectors at a
// time, so that their chains of dependent ops overlap.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "jit/schedule/loop_nest.h"

namespace brazen::jit {

// A stretch lasts while this holds of an index and the range from 0 up to `extent`.
struct Edge {
  enum class Kind : std::uint8_t { inside, outside, unwrapped } kind;
  Index position;
  Size extent;
  std::int64_t slope;  // along the lanes

  auto operator<=>(const Edge&) const = default;
};

struct Stretch {
  std::set<Edge> edges;
  std::vector<Step> steps;      // those of the loop that are still needed
  std::map<int, bool> known;    // by instruction
  std::map<int, int> selected;  // a `where` and the operand that it picks
  std::map<int, Size> strides;  // of the accesses that are even only between edges
  std::vector<int> contiguous;
  int cost = 0;       // of one vector
  int most_live = 0;  // values at a time

  // The instruction that stands for this one.
  int resolve(int id) const;
};

// Which side of an edge a stretch is on is taken from the sizes at hand, with no guard. At other
// sizes the stretches may be empty, but they are never wrong.
Stretch find_stretch(const Schedule& schedule, const LoopNest& nest, const Scope& loop);

}  // namespace brazen::jit
