// Keeps a forked child from inheriting a lock that a thread which it does not have was holding.
#pragma once

#include <cstdint>

namespace brazen {

// Every lock that a child may need. Whoever holds one takes only later ones, and so does fork().
enum class LockRank : std::uint8_t {
  evaluator,
  code_programs,
  scalar_functions,
  compile_queue,
  modules,
  handles,
  history,
  nodes,
  memory,
  log,
};

namespace detail {
void hold_across_fork(LockRank rank, void (*set_held)(bool)) noexcept;
}  // namespace detail

// `kLock` is a global variable or a function that returns one. Returns true, to initialise a
// global.
template <auto& kLock>
bool hold_across_fork(LockRank rank) noexcept {
  detail::hold_across_fork(rank, [](bool is_held) {
    if constexpr (requires { kLock(); }) {
      is_held ? kLock().lock() : kLock().unlock();
    } else {
      is_held ? kLock.lock() : kLock.unlock();
    }
  });
  return true;
}

// For a library that has just been loaded, and whose own fork handlers take locks that an
// evaluation may need. The newest handlers run first, so this puts brazen's before them again.
void precede_fork_handlers();

}  // namespace brazen
