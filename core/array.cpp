#include "core/array.h"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "core/pool.h"

namespace brazen {
namespace {

// Guards the pool, the list of live handles and each handle's node.
constinit SpinLock handle_lock;
constinit Pool<Array::Handle> pool;
constinit Array::Handle* newest = nullptr;

const int kForkHandler = pthread_atfork([] { handle_lock.lock(); }, [] { handle_lock.unlock(); },
                                        [] { handle_lock.unlock(); });

// Says whether that was the last. Nobody can race with a sole owner, which so saves the write.
inline bool drop_reference(std::atomic<std::uint32_t>& references) {
  return references.load(std::memory_order_acquire) == 1 ||
         references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

}  // namespace

Array::Array(NodeRef node, Handle* base) {
  const std::lock_guard guard(handle_lock);
  handle_ = new (pool.take()) Handle{.node = std::move(node), .base = base, .older = newest};
  if (newest != nullptr) newest->newer = handle_;
  newest = handle_;
  if (base != nullptr) {
    base->references.fetch_add(1, std::memory_order_relaxed);
    base->view_count.fetch_add(1, std::memory_order_relaxed);
  }
}

void Array::release(Handle* handle) noexcept {
  while (handle != nullptr && drop_reference(handle->references)) {
    NodeRef node;  // released after the lock
    NodeRef before_stop;
    Handle* base = handle->base;
    if (base != nullptr) base->view_count.fetch_sub(1, std::memory_order_relaxed);
    const std::lock_guard guard(handle_lock);
    node = std::move(handle->node);
    before_stop = std::move(handle->before_stop);
    if (handle->older != nullptr) handle->older->newer = handle->newer;
    (handle->newer != nullptr ? handle->newer->older : newest) = handle->older;
    handle->~Handle();
    pool.give_back(handle);
    handle = base;
  }
}

NodeRef Array::share_node() const {
  const std::lock_guard guard(handle_lock);
  return handle_->node;
}

void Array::rebind(NodeRef node, NodeRef before_stop) const {
  const std::lock_guard guard(handle_lock);
  std::swap(handle_->node, node);
  std::swap(handle_->before_stop, before_stop);
}

NodeRef Array::node_before_stop() const {
  const std::lock_guard guard(handle_lock);
  return handle_->before_stop;
}

std::vector<NodeRef> Array::unread_pending_nodes() {
  std::vector<NodeRef> unread;
  std::unordered_map<const Node*, std::uint32_t> handle_counts;
  const std::lock_guard guard(handle_lock);
  for (const Handle* handle = newest; handle != nullptr; handle = handle->older) {
    const NodeRef& node = handle->node;
    if (!node->is_stored() && ++handle_counts[node.get()] == node->references.holders()) {
      unread.push_back(node);
    }
  }
  std::reverse(unread.begin(), unread.end());
  return unread;
}

}  // namespace brazen
