#include "kernels/cpu/allocator.h"

#include <fmt/format.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "core/error.h"
#include "core/fork.h"
#include "kernels/cpu/block_pool.h"
#include "kernels/cpu/cgroup.h"
#include "kernels/cpu/size_class.h"
#include "kernels/sanitizers.h"

namespace brazen::cpu {
namespace {

constexpr std::size_t kLargestSmallBlock = std::size_t{64} << 10;
constexpr std::size_t kThreadCacheBytes = std::size_t{4} << 20;
constexpr std::size_t kLowestPoolLimit = std::size_t{256} << 20;

// One thread's free small blocks. They come from malloc, so any thread may take one in.
class ThreadCache {
 public:
  ThreadCache() = default;
  ThreadCache(const ThreadCache&) = delete;
  ThreadCache& operator=(const ThreadCache&) = delete;
  ~ThreadCache() { empty(); }

  void* pop(SizeClass size) {
    FreeBlock* block = lists_[size.index];
    if (block == nullptr) return nullptr;
    lists_[size.index] = block->next;
    bytes_ -= size.bytes;
    return block;
  }

  void push(void* data, SizeClass size) {
    // Starting afresh also clears out the sizes that the program no longer uses.
    if (bytes_ + size.bytes > kThreadCacheBytes) [[unlikely]] {
      empty();
    }
    lists_[size.index] = new (data) FreeBlock{lists_[size.index]};
    bytes_ += size.bytes;
  }

  [[gnu::noinline]] void empty() {
    for (FreeBlock*& list : lists_) {
      while (list != nullptr) std::free(std::exchange(list, list->next));
    }
    bytes_ = 0;
  }

  std::size_t bytes() const { return bytes_; }

 private:
  struct FreeBlock {
    FreeBlock* next;
  };

  std::size_t bytes_ = 0;
  std::array<FreeBlock*, size_class(kLargestSmallBlock).index + 1> lists_{};
};

// A plain pointer needs no initialisation check. It is null before the thread's first allocation
// and again once the thread is exiting, when other destructors may still release buffers.
constinit thread_local ThreadCache* thread_cache = nullptr;

struct ThreadCacheOwner {
  ThreadCacheOwner() noexcept { thread_cache = new (std::nothrow) ThreadCache; }
  ~ThreadCacheOwner() { delete std::exchange(thread_cache, nullptr); }
};

struct Capacity {
  std::size_t memory;
  std::size_t swap;
};

const Capacity& capacity() {
  static const Capacity capacity = [] {
    struct sysinfo system = {};
    sysinfo(&system);
    return Capacity{.memory = std::min(system.totalram * system.mem_unit,
                                       cgroup_memory_limit().value_or(SIZE_MAX)),
                    .swap = system.totalswap * system.mem_unit};
  }();
  return capacity;
}

BlockPool& pool() {
  // Never destroyed: static arrays may outlive it.
  static auto* const instance = new BlockPool(kLowestPoolLimit, capacity().memory / 4);
  return *instance;
}

std::mutex& pool_mutex() { return pool().mutex(); }
const bool kIsForkSafe = hold_across_fork<pool_mutex>(LockRank::memory);

std::string describe(std::size_t bytes) {
  return fmt::format("{} bytes ({:.2f} GiB)", bytes, static_cast<double>(bytes) / (1 << 30));
}

class CpuDevice final : public Device {
 public:
  void* allocate(std::size_t bytes) override {
    const bool may_be_cached = bytes <= kLargestSmallBlock && thread_cache != nullptr;
    void* data = may_be_cached ? thread_cache->pop(size_class(bytes)) : nullptr;
    if (data == nullptr) data = allocate_uncached(bytes);
    if (has_address_sanitizer())
      __asan_poison_memory_region(static_cast<char*>(data) + bytes,
                                  size_class(bytes).bytes - bytes);
    return data;
  }

  void release(void* data, std::size_t bytes) noexcept override {
    if (has_address_sanitizer()) __asan_unpoison_memory_region(data, size_class(bytes).bytes);
    if (bytes > kLargestSmallBlock) {
      pool().release(data, size_class(bytes).bytes);
    } else if (thread_cache != nullptr) {
      thread_cache->push(data, size_class(bytes));
    } else {
      std::free(data);
    }
  }

  void empty_cache() override {
    if (thread_cache != nullptr) thread_cache->empty();
    pool().empty();
  }

 private:
  static void* try_allocate(std::size_t bytes) {
    if (bytes > kLargestSmallBlock) return pool().allocate(bytes);
    static thread_local const ThreadCacheOwner owner;
    return std::aligned_alloc(kBlockAlignment, bytes);
  }

  [[gnu::noinline]] void* allocate_uncached(std::size_t bytes) {
    // With overcommit such a mapping could succeed, and the process be killed when it is written.
    if (bytes > kLargestSmallBlock && bytes > capacity().memory + capacity().swap) {
      throw MemoryError(fmt::format("cannot allocate {}: memory and swap hold only {}",
                                    describe(bytes),
                                    describe(capacity().memory + capacity().swap)));
    }
    const std::size_t rounded = size_class(bytes).bytes;
    if (void* data = try_allocate(rounded)) return data;
    empty_cache();
    if (void* data = try_allocate(rounded)) return data;
    throw MemoryError(fmt::format("cannot allocate {}: out of memory", describe(bytes)));
  }
};

constinit CpuDevice cpu_device;

}  // namespace

Device& device() { return cpu_device; }

std::size_t cached_bytes() {
  return pool().free_bytes() + (thread_cache != nullptr ? thread_cache->bytes() : 0);
}

}  // namespace brazen::cpu
