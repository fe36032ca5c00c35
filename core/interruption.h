// Lets a long evaluation be given up. What it was computing stays pending.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <utility>

#include "core/error.h"

namespace brazen {

// Not an Error, since no array is at fault and nothing should try again.
class BRAZEN_VISIBLE Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "the evaluation was interrupted"; }
};

struct Interruption {
  std::atomic<bool> is_requested{false};  // any thread or signal handler may set it
  // Called before long work and now and then during it, to keep a signal handler in place.
  void (*renew)() = nullptr;
  std::atomic<std::int64_t> renewed_at{0};
};

// Until it ends, this thread's evaluations throw Interrupted soon after the request.
class InterruptScope {
 public:
  explicit InterruptScope(Interruption* interruption)
      : outer_(std::exchange(current, interruption)) {}
  ~InterruptScope() { current = outer_; }
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

  static inline constinit thread_local Interruption* current = nullptr;

 private:
  Interruption* outer_;
};

namespace detail {
void check_interrupt(Interruption& interruption);
}  // namespace detail

// For places where no array is half written.
inline void check_interrupt() {
  if (InterruptScope::current != nullptr) detail::check_interrupt(*InterruptScope::current);
}

// The same, for a path too short to spare the time for renewing.
inline void throw_if_interrupted() {
  const Interruption* interruption = InterruptScope::current;
  if (interruption != nullptr && interruption->is_requested.load(std::memory_order_relaxed))
    throw Interrupted();
}

// For a kernel, which cannot throw: it returns once this is set, and its caller checks.
const std::atomic<bool>& interrupt_flag();

}  // namespace brazen
