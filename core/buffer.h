// Storage for the values of arrays.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "core/device.h"

namespace brazen {

class Buffer;
using BufferRef = std::shared_ptr<Buffer>;

// Whether a node that has a buffer is held, or only remembered.
enum class Owner : std::uint8_t { array, history };

// Whether another library can write to a buffer, and if so whether brazen may.
enum class Sharing : std::uint8_t { none, read_only, writable };

// Dense and row-major. Only a sole owner writes to it, so nodes and snapshots can share it.
class Buffer {
 public:
  Buffer() = default;  // no bytes
  Buffer(Device& device, std::size_t bytes);
  // Memory of another library's, which stays good for as long as `owner` is kept.
  Buffer(DeviceId device, void* data, std::size_t bytes, std::shared_ptr<void> owner);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  void* data() const { return data_; }
  std::size_t bytes() const { return bytes_; }
  DeviceId device() const { return device_id_; }

  Sharing sharing() const { return sharing_.load(std::memory_order_relaxed); }
  void set_sharing(Sharing sharing) { sharing_.store(sharing, std::memory_order_relaxed); }

  // Copies of the values on other devices are kept for as long as this buffer is, so that each is
  // made once. Any thread may call these. Null if there is none.
  BufferRef find_mirror(DeviceId device) const;
  void add_mirror(BufferRef copy) const;

  // A kernel's rearrangement of some of the values, which `key` tells from others. The first call
  // with a key gives null, since most arrays are used once. The second keeps what `pack` writes to
  // a new buffer of `bytes`, unless too much is kept already. Any thread may call this.
  BufferRef packed_form(std::span<const std::int64_t> key, std::size_t bytes,
                        const std::function<void(void*)>& pack) const;

  // For a sole owner that is about to write. It drops the packed forms too.
  void drop_mirrors() noexcept;

  // Nodes say how they own it, so that history is charged only for what no array shares.
  void add_owner() { change_owners(weight(Owner::array)); }
  void remove_owner(Owner owner) { change_owners(-weight(owner)); }
  void pass_to(Owner owner) {
    change_owners(weight(owner) - weight(owner == Owner::array ? Owner::history : Owner::array));
  }

 protected:
  // For a value that holds other buffers, so that history is charged for them.
  explicit Buffer(std::size_t held_bytes) : bytes_(held_bytes) {}

 private:
  static constexpr std::int64_t weight(Owner owner) {
    return owner == Owner::array ? 1 : 1LL << 32;
  }
  void change_owners(std::int64_t change);

  struct Mirror {
    BufferRef copy;
    Mirror* next;
  };
  struct PackedForm;

  Device* device_ = nullptr;
  DeviceId device_id_;
  std::atomic<Sharing> sharing_{Sharing::none};
  std::shared_ptr<void> foreign_owner_;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  std::atomic<std::int64_t> owners_{0};  // the sum of their weights
  mutable std::atomic<Mirror*> mirrors_{nullptr};
  mutable std::atomic<PackedForm*> packed_forms_{nullptr};
};

}  // namespace brazen
