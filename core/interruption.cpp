#include "core/interruption.h"

#include <ctime>

namespace brazen {

void detail::check_interrupt(Interruption& interruption) {
  if (interruption.is_requested.load(std::memory_order_relaxed)) throw Interrupted();
  if (interruption.renew == nullptr) return;
  // This clock ticks every few milliseconds, and is the quickest to read.
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  if (interruption.renewed_at.load(std::memory_order_relaxed) == now.tv_nsec) return;
  interruption.renewed_at.store(now.tv_nsec, std::memory_order_relaxed);
  interruption.renew();
}

const std::atomic<bool>& interrupt_flag() {
  static constinit const std::atomic<bool> never{false};
  const Interruption* interruption = InterruptScope::current;
  if (interruption == nullptr) return never;
  if (interruption->renew != nullptr) interruption->renew();
  return interruption->is_requested;
}

}  // namespace brazen
