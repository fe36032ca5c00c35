// Estimates the instructions that a schedule runs: vector ones on a CPU, a warp's on a GPU.
#pragma once

#include <vector>

#include "jit/schedule/schedule.h"

namespace brazen::jit {

// For the schedules of one phase. It sees only the class of each extent, and for a hot phase the
// short ones and those of modest reduced rows themselves.
class CostModel {
 public:
  CostModel(const Phase& phase, const Target& target, bool is_hot);

  bool is_short(int axis) const { return extents_[axis] <= kShortExtent; }
  bool is_pinned(int axis) const { return contains(pinned_, axis); }
  bool is_tiny(int axis) const { return extents_[axis] <= 4; }
  double cost(const Schedule& schedule) const {
    return is_cuda_ ? cost_on_gpu(schedule) : cost_on_cpu(schedule);
  }

 private:
  double cost_on_cpu(const Schedule& schedule) const;
  double cost_on_gpu(const Schedule& schedule) const;
  double warp_step_cost(const Schedule& schedule, int id) const;
  double iterations(const Schedule& schedule, AxisSet loops) const;

  std::vector<double> extents_;
  AxisSet pinned_ = 0;
  bool is_cuda_;
};

}  // namespace brazen::jit
