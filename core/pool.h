// Free lists for the small objects that every recorded op makes. malloc alone would take a third
// of the time that an op may cost.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <thread>

namespace brazen {

// For sections of a few instructions, where a mutex would cost more than the work.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

// The address sanitizer sees a use after free only in memory that is really freed.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kReusesStorage = false;
#else
inline constexpr bool kReusesStorage = true;
#endif

// Storage for objects of type T. The caller holds a lock. Blocks are kept for the life of the
// process, so arrays can still be released while it exits.
template <class T>
class Pool {
 public:
  void* take() {
    if (free_ == nullptr) grow();
    Slot* slot = free_;
    free_ = slot->next;
    ++in_use_;
    return slot;
  }

  void give_back(void* storage) noexcept {
    --in_use_;
    if (!kReusesStorage) return ::operator delete(storage, std::align_val_t{alignof(T)});
    free_ = new (storage) Slot{free_};
  }

  std::int64_t in_use() const { return in_use_; }

 private:
  struct Slot {
    Slot* next;
  };
  static constexpr std::size_t kSlotsPerBlock = kReusesStorage ? 256 : 1;

  [[gnu::noinline]] void grow() {
    auto* block = static_cast<std::byte*>(
        ::operator new(kSlotsPerBlock * sizeof(T), std::align_val_t{alignof(T)}));
    for (std::size_t slot = kSlotsPerBlock; slot-- > 0;) {
      free_ = new (block + slot * sizeof(T)) Slot{free_};
    }
  }

  Slot* free_ = nullptr;
  std::int64_t in_use_ = 0;
};

}  // namespace brazen
