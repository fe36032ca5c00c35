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
  drop_mirrors();
}

void Buffer::drop_mirrors() noexcept {
  for (Mirror* mirror = mirrors_; mirror != nullptr;) delete std::exchange(mirror, mirror->next);
  mirrors_.store(nullptr, std::memory_order_relaxed);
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

void Buffer::change_owners(std::int64_t change) {
  const auto charge = [&](std::int64_t owners) {
    const bool is_pinned = owners != 0 && owners % weight(Owner::history) == 0;
    return is_pinned ? static_cast<std::int64_t>(bytes_) : 0;
  };
  const std::int64_t before = owners_.fetch_add(change, std::memory_order_relaxed);
  if (const std::int64_t more = charge(before + change) - charge(before); more != 0)
    counters.history_value_bytes.fetch_add(more, std::memory_order_relaxed);
}

}  // namespace brazen
