// Storage for the values of arrays.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

#include "core/device.h"

namespace brazen {

class Buffer;
using BufferRef = std::shared_ptr<Buffer>;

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
  DeviceId device() const { return device_id_; }

  // Copies of the values on other devices are kept for as long as this buffer is, so that each is
  // made once. Any thread may call these. Null if there is none.
  BufferRef find_mirror(DeviceId device) const;
  void add_mirror(BufferRef copy) const;

 private:
  struct Mirror {
    BufferRef copy;
    Mirror* next;
  };

  Device* device_ = nullptr;
  DeviceId device_id_;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  mutable std::atomic<Mirror*> mirrors_{nullptr};
};

}  // namespace brazen
