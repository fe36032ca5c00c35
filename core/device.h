// Where values live and kernels run: the host, or one of the CUDA devices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace brazen {

class DeviceId {
 public:
  static constexpr int kMaxGpus = 63;

  constexpr DeviceId() = default;  // the CPU
  static constexpr DeviceId cpu() { return {}; }
  // Throws ValueError for an index that no machine has.
  static DeviceId cuda(std::int64_t index = 0) {
    if (index < 0 || index >= kMaxGpus) refuse(index);
    return DeviceId(static_cast<std::uint8_t>(index + 1));
  }
  // From "cpu", "cuda" or "cuda:N". "cuda" is the GPU of the flag device_id.
  static DeviceId parse(std::string_view text);

  constexpr bool is_cuda() const { return code_ != 0; }
  constexpr int index() const { return code_ - 1; }  // among the GPUs
  constexpr int code() const { return code_; }       // among all devices
  bool operator==(const DeviceId&) const = default;

 private:
  constexpr explicit DeviceId(std::uint8_t code) : code_(code) {}
  [[noreturn]] static void refuse(std::int64_t index);

  std::uint8_t code_ = 0;
};

// "cpu" or "cuda:N".
std::string to_string(DeviceId device);

// The memory of one device.
class Device {
 public:
  DeviceId id() const { return id_; }

  // Returns at least 64-byte aligned memory or throws MemoryError. `bytes` is never 0.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* data, std::size_t bytes) noexcept = 0;
  // Hands pooled free blocks back to the system.
  virtual void empty_cache() = 0;

 protected:
  constexpr explicit Device(DeviceId id = {}) : id_(id) {}
  ~Device() = default;

 private:
  DeviceId id_;
};

}  // namespace brazen
