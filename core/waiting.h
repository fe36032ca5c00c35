// Waiting for another process or thread, in a way that can be interrupted and that fork() cannot
// break.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/interruption.h"

namespace brazen {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Says whether the condition was met in time. Throws Interrupted.
template <class Condition>
bool wait_until(const Condition& is_met, Seconds limit = Seconds::max()) {
  // Naps are counted, and not the clock, so time for which the process is stopped does not count.
  for (Seconds waited(0); !is_met();) {
    check_interrupt();
    if (waited >= limit) return false;
    const Seconds nap = std::clamp<Seconds>(waited / 64, Seconds(0.0005), Seconds(0.02));
    std::this_thread::sleep_for(nap);
    waited += nap;
  }
  return true;
}

}  // namespace brazen
