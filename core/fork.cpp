#include "core/fork.h"

#include <pthread.h>

#include <array>
#include <ranges>
#include <utility>

namespace brazen {
namespace {

// Filled while the library is initialised.
constinit std::array<void (*)(bool), std::to_underlying(LockRank::log) + 1> setters{};

void lock_all() {
  for (const auto set_held : setters) {
    if (set_held != nullptr) set_held(true);
  }
}

void unlock_all() {
  for (const auto set_held : std::views::reverse(setters)) {
    if (set_held != nullptr) set_held(false);
  }
}

const int kForkHandler = pthread_atfork(lock_all, unlock_all, unlock_all);

}  // namespace

void detail::hold_across_fork(LockRank rank, void (*set_held)(bool)) noexcept {
  setters[std::to_underlying(rank)] = set_held;
}

}  // namespace brazen
