#include "core/buffer.h"

#include <utility>

#include "core/stats.h"

namespace brazen {

Buffer::Buffer(Device& device, std::size_t bytes)
    : device_(&device), device_id_(device.id()), bytes_(bytes) {
  if (bytes == 0) return;
  data_ = device.allocate(bytes);
  const std::int64_t in_use = counters.bytes_in_use += static_cast<std::int64_t>(bytes);
  std::int64_t peak = counters.peak_bytes.load(std::memory_order_relaxed);
  while (in_use > peak && !counters.peak_bytes.compare_exchange_weak(peak, in_use)) {
  }
}

Buffer::~Buffer() {
  if (data_ == nullptr) return;
  counters.bytes_in_use -= static_cast<std::int64_t>(bytes_);
  device_->release(data_, bytes_);
  for (Mirror* mirror = mirrors_; mirror != nullptr;) delete std::exchange(mirror, mirror->next);
}

BufferRef Buffer::find_mirror(DeviceId device) const {
  for (const Mirror* mirror = mirrors_; mirror != nullptr; mirror = mirror->next) {
    if (mirror->copy->device() == device) return mirror->copy;
  }
  return nullptr;
}

void Buffer::add_mirror(BufferRef copy) const {
  auto* mirror = new Mirror{std::move(copy), mirrors_};
  while (!mirrors_.compare_exchange_weak(mirror->next, mirror)) {
  }
}

}  // namespace brazen
