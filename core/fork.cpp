#include "core/fork.h"

#include <pthread.h>

#include <array>
#include <ranges>
#include <utility>

namespace brazen {
namespace {

// Filled while the library is initialised.
constinit std::array<void (*)(bool), std::to_underlying(LockRank::log) + 1> setters{};

// The handlers may have been registered more than once.
constinit thread_local int depth = 0;

void lock_all() {
  if (depth++ != 0) return;
  for (const auto set_held : setters) {
    if (set_held != nullptr) set_held(true);
  }
}

void unlock_all() {
  if (--depth != 0) return;
  for (const auto set_held : std::views::reverse(setters)) {
    if (set_held != nullptr) set_held(false);
  }
}

const int kForkHandler = pthread_atfork(lock_all, unlock_all, unlock_all);

}  // namespace

void precede_fork_handlers() { pthread_atfork(lock_all, unlock_all, unlock_all); }

void detail::hold_across_fork(LockRank rank, void (*set_held)(bool)) noexcept {
  setters[std::to_underlying(rank)] = set_held;
}

}  // namespace brazen
