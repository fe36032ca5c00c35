// Which loops must enclose which. The fuser asks it whether a reduction can join a kernel without
// being computed again for every position of an outer loop, and the scheduler sorts by it.
#pragma once

#include <array>
#include <vector>

#include "jit/ir/index.h"

namespace brazen::jit {

class LoopOrder {
 public:
  // Puts every loop of `outer` around every loop of `inner`, or changes nothing and returns false.
  bool require(AxisSet outer, AxisSet inner) {
    AxisSet enclosing = outer;
    for (const int axis : members(outer)) enclosing |= outside_[axis];
    if ((enclosing & inner) != 0) return false;
    for (int axis = 0; axis < kMaxAxes; ++axis) {
      if (((only(axis) | outside_[axis]) & inner) != 0) outside_[axis] |= enclosing;
    }
    return true;
  }

  // Outermost first, as close to `preferred` as the requirements allow.
  std::vector<int> sort(const std::vector<int>& preferred) const {
    AxisSet waiting = 0;
    for (const int axis : preferred) waiting |= only(axis);
    std::vector<int> sorted;
    while (waiting != 0) {
      for (const int axis : preferred) {
        if (!contains(waiting, axis) || (outside_[axis] & waiting) != 0) continue;
        sorted.push_back(axis);
        waiting &= ~only(axis);
        break;
      }
    }
    return sorted;
  }

 private:
  std::array<AxisSet, kMaxAxes> outside_{};  // transitively closed
};

}  // namespace brazen::jit
