#include "core/ancestry.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <unordered_map>

#include "core/error.h"
#include "core/history.h"

namespace brazen {

// It delegates so that the destructor runs if an allocation fails.
Ancestry::Ancestry(const NodeRef& root, std::uint64_t oldest_birth) : Ancestry() {
  std::unordered_map<const Node*, int> positions;
  const std::lock_guard guard(history_lock());
  add(root.get());
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds entries.
  for (std::size_t next = 0; next < entries_.size(); ++next) {
    const Node& node = *entries_[next].node;
    if (entries_[next].holder && (node.birth <= oldest_birth || !node.passes_gradient())) continue;
    for (Node* operand : node.history()) {
      const auto [known, is_new] = positions.try_emplace(operand);
      if (is_new) known->second = add(operand);
      entries_[next].operands.push_back(known->second);
    }
  }
}

Ancestry::~Ancestry() {
  for (const Entry& entry : entries_) {
    if (entry.is_remembered && entry.node->references.forget()) destroy(entry.node);
  }
}

int Ancestry::add(Node* node) {
  Entry& entry = entries_.emplace_back(Entry{.node = node, .holder = {}, .is_cut = node->is_cut});
  entry.is_remembered = !hold_if_valued(*node);
  if (entry.is_remembered) {
    node->references.remember();
  } else {
    entry.holder = NodeRef::adopt(node);
  }
  return static_cast<int>(entries_.size()) - 1;
}

std::vector<int> Ancestry::oldest_first() const {
  std::vector<int> order(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int position) { return entries_[position].node->birth; });
  return order;
}

NodeRef Ancestry::value(int position) {
  std::vector<int> wanted = {position};
  std::vector<Node*> operands;
  while (!wanted.empty()) {
    Entry& entry = entries_[wanted.back()];
    const std::size_t count = wanted.size();
    if (!entry.holder) {
      operands.clear();
      for (const int operand : entry.operands) {
        operands.push_back(entries_[operand].holder.get());
        if (operands.back() == nullptr) wanted.push_back(operand);
      }
      if (wanted.size() != count) continue;
      const Op op = entry.node->op;
      const bool is_source = operands.empty() || op == Op::buffer;
      if (is_source && !entry.node->value && op != Op::scalar && op != Op::iota) {
        throw ValueError(
            "grad: the " + std::string(name(entry.node->dtype)) + " array of shape " +
            to_string(entry.node->shape) +
            " has been written since it was read, and its old values did not fit history_budget");
      }
      entry.holder = record_again(*entry.node, operands);
      entry.holder->is_cut = entry.is_cut;
    }
    wanted.pop_back();
  }
  return entries_[position].holder;
}

}  // namespace brazen
