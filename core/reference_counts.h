// The two ways of keeping a node alive, counted in one word so that one load sees both.
#pragma once

#include <atomic>
#include <cstdint>

namespace brazen {

// A holder (a handle, a NodeRef or a pending reader) keeps the node's value. History only remembers
// how the node was made. As with shared and weak pointers, the holders together remember it once.
class ReferenceCounts {
 public:
  std::uint32_t holders() const { return word_.load(std::memory_order_relaxed); }
  // By more than its holders.
  bool is_remembered() const { return word_.load(std::memory_order_relaxed) / kMemory > 1; }
  bool is_forgotten() const { return word_.load(std::memory_order_relaxed) == 0; }

  void hold() { word_.fetch_add(kHolder, std::memory_order_relaxed); }
  void remember() { word_.fetch_add(kMemory, std::memory_order_relaxed); }
  // Fails if the last holder has gone.
  bool try_hold() {
    std::uint64_t word = word_.load(std::memory_order_relaxed);
    while (word % kMemory != 0) {
      if (word_.compare_exchange_weak(word, word + kHolder, std::memory_order_acquire)) return true;
    }
    return false;
  }

  // Each of these says whether that was the last of its kind.
  bool let_go() { return clear_if(kHolder + kMemory) || add(-kHolder) % kMemory == 0; }
  bool let_go_but_remember() { return add(kMemory - kHolder) % kMemory == 0; }
  bool forget() { return clear_if(kMemory) || add(-kMemory) == 0; }

 private:
  static constexpr std::uint64_t kHolder = 1;
  static constexpr std::uint64_t kMemory = kHolder << 32;

  std::uint64_t add(std::uint64_t change) {
    return word_.fetch_add(change, std::memory_order_acq_rel) + change;
  }
  // Nobody can race with a sole owner, which so saves an atomic instruction.
  bool clear_if(std::uint64_t sole_owner) {
    if (word_.load(std::memory_order_acquire) != sole_owner) return false;
    word_.store(0, std::memory_order_relaxed);
    return true;
  }

  std::atomic<std::uint64_t> word_{kHolder + kMemory};
};

}  // namespace brazen
