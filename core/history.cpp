// The life of a node after it is recorded: stored, only remembered, cut and freed.
#include "core/history.h"

#include <pthread.h>

#include <algorithm>
#include <mutex>

#include "core/flags.h"
#include "core/node.h"
#include "core/node_storage.h"
#include "core/stats.h"

namespace brazen {
namespace {

constexpr std::int64_t kSmallestDefaultBudget = 64 << 20;

// The nodes that have both a value and a history, which are where history can be cut.
class CutPoints {
 public:
  void add(Node& node) {
    node.cut_point = {.older = newest_, .newer = nullptr, .is_checkpoint = false};
    if (newest_ != nullptr) newest_->cut_point.newer = &node;
    newest_ = &node;
    bytes_ += node.value->bytes();
  }
  void remove(Node& node) {
    const auto [older, newer, is_checkpoint] = node.cut_point;
    if (older != nullptr) older->cut_point.newer = newer;
    (newer != nullptr ? newer->cut_point.older : newest_) = older;
    bytes_ -= node.value->bytes();
    checkpointed_ -= is_checkpoint ? 1 : 0;
  }

  // From now on they all keep their values, so that what follows outlives a cut at them.
  void make_checkpoint(std::int64_t most_bytes) {
    if (checkpointed_ != 0 || std::cmp_greater(bytes_, most_bytes)) return;
    for (Node* node = newest_; node != nullptr; node = node->cut_point.older, ++checkpointed_) {
      node->cut_point.is_checkpoint = true;
    }
  }
  Node* newest() const { return newest_; }

 private:
  Node* newest_ = nullptr;
  std::size_t bytes_ = 0;
  std::int64_t checkpointed_ = 0;
};

constinit SpinLock lock;
constinit CutPoints cut_points;
constinit std::atomic<std::int64_t> remembered_nodes = 0;
constinit std::atomic<std::int64_t> remembered_bytes = 0;

const int kForkHandler =
    pthread_atfork([] { lock.lock(); }, [] { lock.unlock(); }, [] { lock.unlock(); });

inline void push(Node* node, Node*& unheld) { node->next_to_free = std::exchange(unheld, node); }

inline void only_remember_operands(Node& node, Node*& unheld) {
  for (Node* operand : node.operands()) {
    if (operand->references.let_go_but_remember()) push(operand, unheld);
  }
  node.operand_count = 0;
}

inline void drop_operands(Node& node, Node*& unheld) {
  const bool holds_them = node.operand_count != 0;
  for (Node* operand : node.history()) {
    if (holds_them ? operand->references.let_go() : operand->references.forget())
      push(operand, unheld);
  }
  if (node.history_count > node.inline_operands.size()) delete[] node.many_operands;
  node.operand_count = node.history_count = 0;
}

// Gives the node's value if it was a cut point and so can be computed again.
BufferRef stop_being_cut_point(Node& node, bool even_if_checkpoint) {
  const std::lock_guard guard(lock);
  if (node.history_count == 0 || !node.value) return {};
  if (node.cut_point.is_checkpoint && !even_if_checkpoint) return {};
  cut_points.remove(node);
  return std::move(node.value);
}

inline void count(const Node& node, int sign, HistorySize& change) {
  change.nodes += sign;
  if (node.value) change.value_bytes += sign * static_cast<std::int64_t>(node.value->bytes());
}

bool cut(bool only_checkpoint) {
  Node* unheld = nullptr;
  bool has_cut = false;
  {
    const std::lock_guard guard(lock);
    for (Node* node = cut_points.newest(); node != nullptr; node = node->cut_point.older) {
      if (only_checkpoint && !node->cut_point.is_checkpoint) continue;
      cut_points.remove(*node);
      drop_operands(*node, unheld);
      has_cut = node->is_cut = true;
    }
  }
  destroy(unheld);
  return has_cut;
}

}  // namespace

SpinLock& history_lock() { return lock; }

HistorySize history_size() {
  return {remembered_nodes.load(std::memory_order_relaxed),
          remembered_bytes.load(std::memory_order_relaxed)};
}

std::int64_t history_bytes() {
  const HistorySize size = history_size();
  return size.value_bytes + size.nodes * std::int64_t{sizeof(Node)};
}

std::int64_t history_budget() {
  const std::int64_t live =
      counters.bytes_in_use.load(std::memory_order_relaxed) - history_size().value_bytes;
  return flags().history_budget.value_or(std::max(kSmallestDefaultBudget, 2 * live));
}

bool trim_history(std::int64_t budget) noexcept {
  if (history_bytes() <= budget / 2) return false;
  bool has_cut = false;
  for (const bool only_checkpoint : {true, false}) {
    if (history_bytes() > budget) has_cut |= cut(only_checkpoint);
  }
  if (history_bytes() > budget / 2) {
    const std::lock_guard guard(lock);
    cut_points.make_checkpoint((budget - history_bytes()) / 2);
  }
  return has_cut;
}

void store(Node& node, BufferRef value) noexcept {
  Node* unheld = nullptr;
  {
    const std::lock_guard guard(lock);
    node.value = std::move(value);
    node.was_cut_point = node.operand_count != 0 && node.passes_gradient();
    if (node.was_cut_point) {
      only_remember_operands(node, unheld);
      cut_points.add(node);
    } else {
      drop_operands(node, unheld);
    }
    node.stored.store(true, std::memory_order_release);
  }
  destroy(unheld);
}

void destroy(Node* node) noexcept {
  HistorySize change;
  for (Node* rest = nullptr; node != nullptr; node = rest) {
    rest = std::exchange(node->next_to_free, nullptr);
    if (!node->references.is_forgotten()) {
      if (!node->is_stored()) only_remember_operands(*node, rest);
      if (node->was_cut_point) stop_being_cut_point(*node, /*even_if_checkpoint=*/false);
      node->is_only_remembered = true;
      count(*node, 1, change);
      if (!node->references.forget()) continue;
    }
    if (node->is_only_remembered) count(*node, -1, change);
    if (node->was_cut_point) stop_being_cut_point(*node, /*even_if_checkpoint=*/true);
    drop_operands(*node, rest);
    node->~Node();
    node_storage::give_back(node);
  }
  if (change.nodes != 0) remembered_nodes.fetch_add(change.nodes, std::memory_order_relaxed);
  if (change.value_bytes != 0)
    remembered_bytes.fetch_add(change.value_bytes, std::memory_order_relaxed);
}

}  // namespace brazen
