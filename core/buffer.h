// Storage for the values of arrays, and the interface to the device that owns it.
#pragma once

#include <cstddef>
#include <memory>

namespace brazen {

class Device {
 public:
  // Returns at least 64-byte aligned memory or throws MemoryError. `bytes` is never 0.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* data, std::size_t bytes) noexcept = 0;
  // Hands pooled free blocks back to the system.
  virtual void empty_cache() = 0;

 protected:
  ~Device() = default;
};

// Dense, row-major and never written once a node holds it, so nodes and snapshots can share it.
class Buffer {
 public:
  Buffer() = default;  // no bytes
  Buffer(Device& device, std::size_t bytes);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  void* data() const { return data_; }
  std::size_t bytes() const { return bytes_; }

 private:
  Device* device_ = nullptr;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
};

using BufferRef = std::shared_ptr<Buffer>;

}  // namespace brazen
