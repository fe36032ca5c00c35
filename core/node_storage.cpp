#include "core/node_storage.h"

#include <array>
#include <atomic>
#include <mutex>
#include <utility>

#include "core/fork.h"
#include "core/node.h"
#include "core/pool.h"

namespace brazen::node_storage {
namespace {

// Outlives its thread, and passes with its slots to a later one.
struct Shelf {
  std::atomic<std::uint32_t> count{0};  // written only by the owning thread
  std::array<void*, 1024> slots{};
  bool is_owned = false;
  Shelf* next = nullptr;
};

// Guards the pool, the list of shelves and who owns them.
constinit SpinLock lock;
constinit Pool<Node> pool;
constinit Shelf* shelves = nullptr;
constinit thread_local Shelf* own_shelf = nullptr;
constinit thread_local bool has_claimed = false;

const bool kIsForkSafe = hold_across_fork<lock>(LockRank::nodes);

class ShelfClaim {
 public:
  ShelfClaim() {
    const std::lock_guard guard(lock);
    Shelf* shelf = shelves;
    while (shelf != nullptr && shelf->is_owned) shelf = shelf->next;
    if (shelf == nullptr) shelf = shelves = new Shelf{.next = shelves};
    shelf->is_owned = true;
    own_shelf = shelf;
  }
  ~ShelfClaim() {
    const std::lock_guard guard(lock);
    own_shelf->is_owned = false;
    own_shelf = nullptr;
  }
  ShelfClaim(const ShelfClaim&) = delete;
  ShelfClaim& operator=(const ShelfClaim&) = delete;
};

[[gnu::noinline]] void* take_from_pool() {
  // Only once: a thread that records while it exits goes without a shelf.
  if (!std::exchange(has_claimed, true)) {
    static thread_local const ShelfClaim claim;
  }
  const std::lock_guard guard(lock);
  return pool.take();
}

}  // namespace

void* take() {
  Shelf* shelf = own_shelf;
  const std::uint32_t count = shelf != nullptr ? shelf->count.load(std::memory_order_relaxed) : 0;
  if (count == 0) return take_from_pool();
  shelf->count.store(count - 1, std::memory_order_relaxed);
  return shelf->slots[count - 1];
}

void give_back(void* slot) noexcept {
  if (Shelf* shelf = own_shelf) {
    const std::uint32_t count = shelf->count.load(std::memory_order_relaxed);
    if (kReusesStorage && count < shelf->slots.size()) {
      shelf->slots[count] = slot;
      shelf->count.store(count + 1, std::memory_order_relaxed);
      return;
    }
  }
  const std::lock_guard guard(lock);
  pool.give_back(slot);
}

std::int64_t in_use() {
  const std::lock_guard guard(lock);
  std::int64_t count = pool.in_use();
  for (const Shelf* shelf = shelves; shelf != nullptr; shelf = shelf->next) {
    count -= shelf->count.load(std::memory_order_relaxed);
  }
  return count;
}

}  // namespace brazen::node_storage
