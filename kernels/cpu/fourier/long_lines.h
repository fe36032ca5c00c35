// Transforms one long line as many short ones, which fill vectors, fit the cache and suit threads.
#pragma once

#include "kernels/cpu/fourier/plans.h"

namespace brazen::cpu::fourier {

inline constexpr std::int64_t kShortestLongLine = 256;

template <class T>
class LongPlan : public Plan {
 public:
  // Both sides are contiguous, and they must not overlap.
  virtual void run(Fourier kind, const T* source, T* destination, T scale, int threads) const = 0;
};

template <class T>
std::shared_ptr<const LongPlan<T>> long_plan_for(bool is_real, std::int64_t length);

}  // namespace brazen::cpu::fourier
