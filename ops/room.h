// Internal: keeps history out of the way of what needs memory.
#pragma once

#include "core/error.h"
#include "core/history.h"

namespace brazen {

// History is trimmed before the work and not after it, so what the work has just computed can
// always be differentiated. If memory runs out, all history goes and the work is tried again.
template <class Work>
auto making_room(const Work& work) {
  trim_history(history_budget());
  try {
    return work();
  } catch (const MemoryError&) {
    if (history_size().value_bytes == 0) throw;
  }
  trim_history(0);
  return work();
}

}  // namespace brazen
