// What stands behind loops.h.
#pragma once

#include "kernels/cpu/loops/loops.h"

namespace brazen::cpu {

inline constexpr int kDTypeCount = kRealDTypeCount;
inline constexpr int kReductionCount = static_cast<int>(Op::argmin) - static_cast<int>(Op::sum) + 1;

// Plain arrays: a member function of std::array could be linked from any instruction set's build.
struct LoopTable {
  MapLoop* maps[kOps.size()][kDTypeCount];
  MapLoop* casts[kDTypeCount][kDTypeCount];
  MapLoop* widening[kDTypeCount];
  MapLoop* narrowing[kDTypeCount];
  MapLoop* streaming[kDTypeCount];
  CountingLoop* counting[kDTypeCount];
  CheckLoop* checks[kDTypeCount];
  // The last index is 1 for a search with int64 results, and for terms that are blocks.
  Accumulator rows[kReductionCount][kDTypeCount][2];
  Accumulator columns[kReductionCount][kDTypeCount][2];
};

// Adds the loops whose widest element has this size. The prelude has one lane count in each file.
template <Isa, int kElementBytes>
void add_loops(LoopTable& table);

}  // namespace brazen::cpu
