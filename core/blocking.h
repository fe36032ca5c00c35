// For a language with a global lock. An op may have to evaluate in the middle of its work, as a
// mask or a flush does. If that takes long, the binding lets its other threads run, but not their
// ops, since this one has borrowed nodes and may be half way through a write.
#pragma once

#include <atomic>
#include <functional>

namespace brazen {

struct BlockingHooks {
  // Runs work during which expect_long_work() may be called.
  void (*run)(const std::function<void()>& work) = nullptr;
  std::atomic<bool> ops_must_wait{false};
  void (*wait_for_turn)(bool is_outermost) = nullptr;
};
inline constinit BlockingHooks blocking_hooks;

// Set by the binding, for as long as it runs work.
inline constinit thread_local bool is_in_blocking_work = false;
// Set by `run`, unless the thread has already let go of the lock.
inline constinit thread_local void (*on_long_work)() = nullptr;

template <class Work>
void run_blocking(const Work& work) {
  if (is_in_blocking_work || blocking_hooks.run == nullptr) return work();
  blocking_hooks.run(std::cref(work));
}

inline void expect_long_work() {
  if (on_long_work != nullptr) on_long_work();
}

// At the start of an op.
inline void wait_for_turn(bool is_outermost) {
  if (blocking_hooks.ops_must_wait.load(std::memory_order_relaxed)) [[unlikely]] {
    blocking_hooks.wait_for_turn(is_outermost);
  }
}

}  // namespace brazen
