// What is kept of evaluated nodes so that they can still be differentiated.
//
// A stored float node remembers its operands and does not hold them. One that is only remembered
// gives up its value if that can be computed again, so buffers are reused as if there were no
// history. What history pins is nodes, data that came from outside, and one checkpoint.
#pragma once

#include <cstdint>

#include "core/pool.h"

namespace brazen {

// Guards what each node remembers. Nothing that takes another of brazen's locks runs under it.
SpinLock& history_lock();

struct HistorySize {
  std::int64_t nodes = 0;  // that nothing holds
  std::int64_t value_bytes = 0;
};
HistorySize history_size();
std::int64_t history_bytes();  // of both

// The flag `history_budget`, or its default for the arrays now alive.
std::int64_t history_budget();

// Cuts the oldest history until the rest fits, and says whether it cut any.
bool trim_history(std::int64_t budget) noexcept;

}  // namespace brazen
