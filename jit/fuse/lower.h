// Turns each fused group into kernel IR.
#pragma once

#include <vector>

#include "jit/fuse/fusion.h"
#include "jit/ir/kernel.h"

namespace brazen::jit {

struct LoweredGroup {
  Phase phase;
  std::vector<int> nodes;  // those that it computes, in order
  int product = kNone;     // as in its Group; the phase then only loads its operands
  std::vector<StridedOperand> operands{};
};

// In launch order.
std::vector<LoweredGroup> lower(const GraphShapes& shapes, const Fusion& fusion);

}  // namespace brazen::jit
