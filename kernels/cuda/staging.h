// Copies between host and device through a ring of pinned memory. The host fills or empties one
// part while the device moves another, and an upload need not wait for the kernels before it.
#pragma once

#include <array>
#include <cstddef>
#include <mutex>

#include "kernels/cuda/stream.h"

namespace brazen::cuda {

// Thread-safe.
class Staging {
 public:
  explicit Staging(Stream& stream);

  // The host's memory may change as soon as this returns.
  void upload(void* destination, const void* source, std::size_t bytes);
  // Waits for the copy, and so for all that was queued before it.
  void download(void* destination, const void* source, std::size_t bytes);

 private:
  static constexpr std::size_t kParts = 8;
  static constexpr std::size_t kPartBytes = std::size_t{2} << 20;

  std::byte* reserve(std::size_t bytes);

  Stream& stream_;
  std::mutex mutex_;
  std::byte* memory_ = nullptr;
  std::array<Handle, kParts> copied_{};  // an event after the last copy that used each part
  std::size_t part_ = 0;
  std::size_t used_ = 0;  // of that part
};

}  // namespace brazen::cuda
