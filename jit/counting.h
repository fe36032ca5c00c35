// Counting launches and plans.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/stats.h"  // IWYU pragma: export

namespace brazen::jit {

// For a counter that changes only under the evaluator's lock, and so needs no locked instruction.
inline void count_one(std::atomic<std::int64_t>& counter) {
  counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

}  // namespace brazen::jit
