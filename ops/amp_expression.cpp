#include "ops/amp_expression.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <functional>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/explanation.h"
#include "core/flags.h"
#include "ops/amp.h"
#include "ops/nodes.h"
#include "ops/promotion.h"

namespace brazen::amp {
namespace {

// An expression that began more nodes ago than this is not waited for.
constexpr std::uint64_t kOpenNodes = 128;

bool is_open(std::uint64_t birth) {
  return birth + kOpenNodes >= detail::next_birth.load(std::memory_order_relaxed);
}

struct Kept {
  std::uint64_t birth;
  std::vector<NodeRef> operands;
};
thread_local std::deque<Kept> kept;
constexpr std::size_t kMaxKept = 32;

// None if the node is stored and they were not kept.
std::vector<NodeRef> operands_of(const Node& node) {
  if (std::vector<NodeRef> pending = pending_operands(node); !pending.empty()) return pending;
  const auto found = std::ranges::find(kept, node.birth, &Kept::birth);
  return found == kept.end() ? std::vector<NodeRef>() : found->operands;
}

struct Member {
  const Node* node;
  std::vector<NodeRef> operands;
};

// The nodes that only the expression reads, readers first.
std::vector<Member> find_members(const Node& top) {
  std::vector<Member> members;
  // By birth, so that a node comes up after all its readers. Each of those holds it twice, since
  // its Member does too.
  std::map<std::pair<std::uint64_t, const Node*>, std::uint32_t, std::greater<>> own_holds;
  own_holds[{top.birth, &top}] = 1;
  while (!own_holds.empty()) {
    const auto next = own_holds.extract(own_holds.begin());
    const Node& node = *next.key().second;
    if (!was_seen(node) || node.references.holders() != next.mapped()) continue;
    std::vector<NodeRef> operands = operands_of(node);
    for (const NodeRef& operand : operands) own_holds[{operand->birth, operand.get()}] += 2;
    if (!operands.empty()) members.push_back({&node, std::move(operands)});
  }
  return members;
}

class Rewriter {
 public:
  // Null if AMP rounded nothing.
  NodeRef rewrite(const Node& top) {
    const std::vector<Member> members = find_members(top);
    for (const Member& member : members) operands_[member.node] = &member.operands;
    for (const Member& member : std::views::reverse(members)) {
      if (NodeRef again = record_unrounded(member)) rewritten_[member.node] = std::move(again);
    }
    return rewritten_[&top];
  }

 private:
  NodeRef current(const NodeRef& node) const {
    const auto found = rewritten_.find(node.get());
    return found == rewritten_.end() ? node : found->second;
  }

  // An operand that was converted to a half type only to meet a rounded one.
  NodeRef widened(const NodeRef& operand) const {
    if (operand->op == Op::scalar && operand->attributes.step == kSeen) {
      return nodes::constant(std::bit_cast<double>(operand->attributes.start), DType::float32);
    }
    const auto member = operands_.find(operand.get());
    const bool is_promotion = operand->op == Op::cast && member != operands_.end();
    return nodes::cast(is_promotion ? member->second->front() : operand, DType::float32);
  }

  NodeRef record_unrounded(const Member& member) const {
    const Node& node = *member.node;
    if (is_cast_by_amp(node) && is_half(node.dtype)) {
      const NodeRef source = current(member.operands.front());
      return node.no_grad && !source->no_grad ? detached(source) : source;
    }
    bool has_changed = false;
    bool widens = false;
    std::vector<NodeRef> operands;
    for (const NodeRef& operand : member.operands) {
      operands.push_back(current(operand));
      has_changed |= operands.back().get() != operand.get();
      widens |= operands.back()->dtype != operand->dtype;
    }
    if (!has_changed) return {};
    std::vector<Node*> pointers;
    for (NodeRef& operand : operands) {
      if (widens && is_half(operand->dtype)) operand = widened(operand);
      pointers.push_back(operand.get());
    }
    const DType dtype = widens ? widen_half(node.dtype) : node.dtype;
    const bool is_needless_cast = node.op == Op::cast && operands.front()->dtype == dtype;
    NodeRef again = is_needless_cast
                        ? nodes::identity(operands.front())
                        : make_node(node.op, dtype, node.shape, pointers, node.attributes);
    again->no_fuse = node.no_fuse;
    again->no_grad = node.no_grad;
    again->device = node.device;
    again->site = node.site;
    return again;
  }

  std::unordered_map<const Node*, const std::vector<NodeRef>*> operands_;
  std::unordered_map<const Node*, NodeRef> rewritten_;
};

}  // namespace

Operand unrounded(const Operand& values, std::optional<Array>& storage) {
  if (!values.is_temporary() || values.array().is_deferred() || !was_seen(*values.array().node())) {
    return values;
  }
  NodeRef node = Rewriter().rewrite(*values.array().node());
  if (!node) return values;
  return {storage.emplace(std::move(node)), values.site()};
}

bool keep_operands(const Node& result) {
  if (flags().amp_reg == 0) kept.clear();
  if (flags().amp_reg == 0 || !was_seen(result)) return false;
  if (kept.size() == kMaxKept) kept.pop_front();
  kept.push_back({result.birth, pending_operands(result)});
  return true;
}

std::vector<NodeRef> below_open_expressions(std::vector<NodeRef> roots) {
  while (!kept.empty() && !is_open(kept.front().birth)) kept.pop_front();
  std::vector<NodeRef> below;
  std::unordered_set<const Node*> opened;
  // NOLINTNEXTLINE(modernize-loop-convert): the loop adds roots.
  for (std::size_t next = 0; next < roots.size(); ++next) {
    const Node& node = *roots[next];
    if (!was_seen(node) || !is_open(node.birth)) {
      below.push_back(roots[next]);
    } else if (opened.insert(&node).second) {
      roots.append_range(pending_operands(node));
    }
  }
  return below;
}

}  // namespace brazen::amp
