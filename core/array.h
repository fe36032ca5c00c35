// The user's handle on a node. Copies of an Array are one array, as two Python names would be.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/node.h"

namespace brazen {

class Array {
 public:
  explicit Array(NodeRef node) : Array(std::move(node), nullptr) {}
  // What NumPy would call a view of `base`.
  static Array view_of(const Array& base, NodeRef node) {
    return {std::move(node), base.is_view() ? base.handle_->base : base.handle_};
  }

  Array(const Array& other) : handle_(other.handle_) {
    handle_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Array(Array&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Array& operator=(Array other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Array() {
    if (handle_ != nullptr) release(handle_);
  }

  DType dtype() const { return node()->dtype; }
  const Shape& shape() const { return node()->shape; }
  DeviceId device() const { return node()->device; }
  int ndim() const { return shape().rank(); }
  std::int64_t size() const { return shape().element_count(); }

  // Borrowed: good until the array is rebound.
  Node* node() const { return handle_->node.get(); }
  // Safe while another thread rebinds the array.
  NodeRef share_node() const;
  // Assignment: every copy of this handle sees `node`, and recorded readers keep the old one.
  // If gradients stop at the array, `before_stop` is what it would be if they did not.
  void rebind(NodeRef node, NodeRef before_stop = {}) const;
  // Null unless gradients stop at the array.
  NodeRef node_before_stop() const;

  bool is_view() const { return handle_->base != nullptr; }
  bool has_views() const { return handle_->view_count.load(std::memory_order_relaxed) != 0; }

  // The nodes of the live arrays that are not stored and that no other node reads, oldest first.
  static std::vector<NodeRef> unread_pending_nodes();

  struct Handle {
    std::atomic<std::uint32_t> references{1};  // Arrays and views
    std::atomic<std::uint32_t> view_count{0};
    NodeRef node;
    NodeRef before_stop{};
    Handle* base = nullptr;  // the root that this is a view of, never itself a view
    Handle* older = nullptr;
    Handle* newer = nullptr;
  };

 private:
  Array(NodeRef node, Handle* base);
  static void release(Handle* handle) noexcept;

  Handle* handle_;  // null only after a move
};

}  // namespace brazen
