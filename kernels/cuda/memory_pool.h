// Device memory, in the order of the stream: a block can be handed out again while the kernels that
// use it are still queued, since its next users are queued after them.
#pragma once

#include <cstddef>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "core/device.h"
#include "kernels/cuda/stream.h"

namespace brazen::cuda {

// Thread-safe. A block can be read up to the next multiple of 64 bytes, as wide loads do.
class MemoryPool final : public Device {
 public:
  explicit MemoryPool(Stream& stream);

  void* allocate(std::size_t bytes) override;
  void release(void* data, std::size_t bytes) noexcept override;
  void empty_cache() override;

 private:
  bool keep(Address block, std::size_t bytes) noexcept;
  void free_kept_blocks();

  Stream& stream_;
  Handle pool_ = nullptr;

  // Small blocks are kept by size in front of the driver's pool, which saves two calls into it.
  std::mutex mutex_;
  std::unordered_map<std::size_t, std::vector<Address>> kept_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace brazen::cuda
