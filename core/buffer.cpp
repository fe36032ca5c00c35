#include "core/buffer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/foreign_owner.h"
#include "core/stats.h"

namespace brazen {
namespace {

// Bounds for a buffer whose slices are used in many ways. Padding can make a form the larger.
constexpr int kMostPackedForms = 64;
constexpr std::size_t kMostPackedCopies = 4;

template <class Entry>
void push(std::atomic<Entry*>& list, Entry* entry) {
  while (!list.compare_exchange_weak(entry->next, entry)) {
  }
}

template <class Entry>
void clear(std::atomic<Entry*>& list) {
  for (Entry* entry = list; entry != nullptr;) delete std::exchange(entry, entry->next);
  list.store(nullptr, std::memory_order_relaxed);
}

}  // namespace

// Entries never change. One without values records a first use, and a later one hides it.
struct Buffer::PackedForm {
  std::vector<std::int64_t> key;
  BufferRef values;
  PackedForm* next = nullptr;
};

Buffer::Buffer(Device& device, std::size_t bytes)
    : device_(&device), device_id_(device.id()), bytes_(bytes) {
  if (bytes == 0) return;
  data_ = device.allocate(bytes);
  const std::int64_t in_use = counters.bytes_in_use += static_cast<std::int64_t>(bytes);
  std::int64_t peak = counters.peak_bytes.load(std::memory_order_relaxed);
  while (in_use > peak && !counters.peak_bytes.compare_exchange_weak(peak, in_use)) {
  }
}

Buffer::Buffer(DeviceId device, void* data, std::size_t bytes, std::shared_ptr<void> owner)
    : device_id_(device), foreign_owner_(std::move(owner)), data_(data), bytes_(bytes) {}

Buffer::~Buffer() {
  if (foreign_owner_) OwnerHold::release(std::move(foreign_owner_));
  if (data_ == nullptr) return;
  drop_mirrors();
  if (device_ == nullptr) return;
  counters.bytes_in_use -= static_cast<std::int64_t>(bytes_);
  device_->release(data_, bytes_);
}

void Buffer::drop_mirrors() noexcept {
  clear(mirrors_);
  clear(packed_forms_);
}

BufferRef Buffer::find_mirror(DeviceId device) const {
  for (const Mirror* mirror = mirrors_; mirror != nullptr; mirror = mirror->next) {
    if (mirror->copy->device() == device) return mirror->copy;
  }
  return nullptr;
}

void Buffer::add_mirror(BufferRef copy) const {
  push(mirrors_, new Mirror{std::move(copy), mirrors_});
}

BufferRef Buffer::packed_form(std::span<const std::int64_t> key, std::size_t bytes,
                              const std::function<void(void*)>& pack) const {
  if (sharing() != Sharing::none || device_ == nullptr) return nullptr;
  bool was_used = false;
  int keys = 0;
  std::size_t kept_bytes = 0;
  for (const PackedForm* form = packed_forms_; form != nullptr; form = form->next) {
    const bool matches = std::ranges::equal(form->key, key);
    if (form->values == nullptr) {
      was_used |= matches;
      ++keys;
    } else if (matches) {
      return form->values;
    } else {
      kept_bytes += form->values->bytes();
    }
  }
  if (kept_bytes + bytes > kMostPackedCopies * bytes_) return nullptr;
  if (!was_used && keys >= kMostPackedForms) return nullptr;
  BufferRef values;
  if (was_used) {
    values = std::make_shared<Buffer>(*device_, bytes);
    pack(values->data());
  }
  push(packed_forms_, new PackedForm{{key.begin(), key.end()}, values});
  return values;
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
