#include "kernels/cpu/block_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <iterator>

#include "kernels/cpu/size_class.h"

namespace brazen::cpu {
namespace {

// Smaller blocks come from malloc, since a process may have only some 65,000 mappings.
constexpr std::size_t kSmallestMapping = std::size_t{256} << 10;
constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

// Buffers that one kernel streams together would, if all equally aligned, compete for one cache set
// and make loads wait for unrelated stores with the same low 12 address bits. So each mapping
// starts its block in another page, and 512 bytes earlier within the page.
constexpr std::size_t kStaggerBytes = 8192 - 512;
constexpr std::size_t kStaggerPositions = 8;

std::size_t page_bytes() { return static_cast<std::size_t>(getpagesize()); }

std::size_t mapping_alignment(std::size_t bytes) {
  return bytes >= kHugePageBytes ? kHugePageBytes : page_bytes();
}

std::size_t misalignment(const void* data, std::size_t alignment) {
  return reinterpret_cast<std::uintptr_t>(data) % alignment;
}

void* system_allocate(std::size_t bytes) {
  if (bytes < kSmallestMapping) return std::aligned_alloc(kBlockAlignment, bytes);

  static constinit std::atomic<std::size_t> mappings = 0;
  const std::size_t alignment = mapping_alignment(bytes);
  const std::size_t offset = mappings++ % kStaggerPositions * kStaggerBytes % alignment;
  const std::size_t length = (offset + bytes + page_bytes() - 1) / page_bytes() * page_bytes();

  // mmap aligns only to a small page: map more and trim both ends.
  const std::size_t slack = alignment - page_bytes();
  void* mapped =
      mmap(nullptr, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::size_t head = (alignment - misalignment(mapped, alignment)) % alignment;
  std::byte* start = static_cast<std::byte*>(mapped) + head;
  if (head != 0) munmap(mapped, head);
  if (head != slack) munmap(start + length, slack - head);
  if (alignment == kHugePageBytes) madvise(start, length, MADV_HUGEPAGE);
  return start + offset;
}

void system_release(void* data, std::size_t bytes) {
  if (bytes < kSmallestMapping) {
    std::free(data);
    return;
  }
  const std::size_t offset = misalignment(data, mapping_alignment(bytes));
  munmap(static_cast<std::byte*>(data) - offset, offset + bytes);
}

}  // namespace

BlockPool::BlockPool(std::size_t lowest_limit, std::size_t highest_limit)
    : lowest_limit_(std::min(lowest_limit, highest_limit)), highest_limit_(highest_limit) {}

BlockPool::~BlockPool() { empty(); }

void* BlockPool::allocate(std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  void* data = nullptr;
  // The last block freed is the likeliest to be in cache.
  if (const auto [first, last] = by_size_.equal_range(bytes); first != last) {
    const auto newest = std::prev(last);
    data = newest->second->data;
    by_age_.erase(newest->second);
    by_size_.erase(newest);
    free_bytes_ -= bytes;
  } else {
    data = system_allocate(bytes);
    if (data == nullptr) return nullptr;
  }
  used_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  return data;
}

void BlockPool::release(void* data, std::size_t bytes) noexcept {
  std::unique_lock lock(mutex_);
  used_bytes_ -= bytes;
  const std::size_t limit = std::clamp(2 * peak_bytes_, lowest_limit_, highest_limit_);
  const bool kept = bytes <= limit && keep({data, bytes});
  const Blocks evicted = take_oldest_above(limit);
  lock.unlock();  // Unmapping is slow.
  if (!kept) system_release(data, bytes);
  for (const Block& block : evicted) system_release(block.data, block.bytes);
}

void BlockPool::empty() {
  std::unique_lock lock(mutex_);
  peak_bytes_ = used_bytes_;
  const Blocks evicted = take_oldest_above(0);
  lock.unlock();
  for (const Block& block : evicted) system_release(block.data, block.bytes);
}

std::size_t BlockPool::free_bytes() {
  const std::scoped_lock lock(mutex_);
  return free_bytes_;
}

bool BlockPool::keep(Block block) noexcept {
  try {
    Blocks added = {block};
    by_size_.emplace(block.bytes, added.begin());
    by_age_.splice(by_age_.end(), added);
  } catch (const std::bad_alloc&) {
    return false;
  }
  free_bytes_ += block.bytes;
  return true;
}

BlockPool::Blocks BlockPool::take_oldest_above(std::size_t limit) {
  Blocks taken;
  while (free_bytes_ > limit) {
    free_bytes_ -= by_age_.front().bytes;
    by_size_.erase(by_size_.lower_bound(by_age_.front().bytes));
    taken.splice(taken.end(), by_age_, by_age_.begin());
  }
  return taken;
}

}  // namespace brazen::cpu
