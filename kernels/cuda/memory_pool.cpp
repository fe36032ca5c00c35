#include "kernels/cuda/memory_pool.h"

#include <cstdint>
#include <limits>
#include <new>

namespace brazen::cuda {
namespace {

constexpr std::size_t kLargestKeptBlock = std::size_t{16} << 20;
constexpr std::size_t kMaxKeptBytes = std::size_t{256} << 20;

constexpr std::size_t padded(std::size_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace

MemoryPool::MemoryPool(Stream& stream) : Device(stream.id()), stream_(stream) {
  const Stream::Scope scope(stream);
  stream.set_pool(*this);
  const PoolProperties properties{.device = stream.device()};
  stream.check(stream.api.cuMemPoolCreate(&pool_, &properties), "creating a memory pool");
  // By default the pool would hand its free memory back at every synchronisation.
  std::uint64_t everything = std::numeric_limits<std::uint64_t>::max();
  stream.check(stream.api.cuMemPoolSetAttribute(pool_, kReleaseThreshold, &everything),
               "creating a memory pool");
}

void* MemoryPool::allocate(std::size_t bytes) {
  const std::size_t size = padded(bytes);
  Address block = 0;
  {
    const std::lock_guard lock(mutex_);
    if (const auto kept = kept_.find(size); kept != kept_.end() && !kept->second.empty()) {
      block = kept->second.back();
      kept->second.pop_back();
      kept_bytes_ -= size;
    }
  }
  if (block == 0) {
    const Stream::Scope scope(stream_);
    const auto attempt = [&] {
      return stream_.api.cuMemAllocFromPoolAsync(&block, size, pool_, stream_.handle());
    };
    stream_.check(stream_.with_memory(attempt, bytes), "allocating memory");
  }
  return reinterpret_cast<void*>(block);  // NOLINT(performance-no-int-to-ptr)
}

// A failure here is that of an earlier kernel, which the next wait reports, or the driver has shut
// down at exit.
void MemoryPool::release(void* data, std::size_t bytes) noexcept {
  const auto block = reinterpret_cast<Address>(data);
  if (is_forked_child() || keep(block, padded(bytes))) return;
  const Stream::Scope scope(stream_);
  stream_.api.cuMemFreeAsync(block, stream_.handle());
}

bool MemoryPool::keep(Address block, std::size_t bytes) noexcept try {
  if (bytes > kLargestKeptBlock) return false;
  const std::lock_guard lock(mutex_);
  // Starting afresh also clears out the sizes that the program no longer uses.
  if (kept_bytes_ + bytes > kMaxKeptBytes) free_kept_blocks();
  kept_[bytes].push_back(block);
  kept_bytes_ += bytes;
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

void MemoryPool::free_kept_blocks() {
  const Stream::Scope scope(stream_);
  for (const auto& [size, blocks] : kept_) {
    for (const Address block : blocks) stream_.api.cuMemFreeAsync(block, stream_.handle());
  }
  kept_.clear();
  kept_bytes_ = 0;
}

void MemoryPool::empty_cache() {
  {
    const std::lock_guard lock(mutex_);
    free_kept_blocks();
  }
  stream_.wait();  // The pool gives up only blocks whose release the host has seen finish.
  const Stream::Scope scope(stream_);
  stream_.check(stream_.api.cuMemPoolTrimTo(pool_, 0), "freeing memory");
}

}  // namespace brazen::cuda
