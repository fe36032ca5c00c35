#include "jit/opaque/old_readers.h"

#include <array>
#include <limits>

#include "core/array.h"
#include "jit/ir/index.h"

namespace brazen::jit {
namespace {

// Copying this many bytes takes about as long as looking at a node.
constexpr std::int64_t kBytesPerNode = 128;
constexpr std::int64_t kSmallestSparedCopy = 32 << 10;
// The newest arrays are the likeliest readers.
constexpr std::array kArraysSearched = {std::size_t{16}, std::numeric_limits<std::size_t>::max()};

struct Facts {
  int put = kNone;          // that overwrites this node
  int version = kNone;      // the overwritten node that this is a part of
  std::uint32_t parts = 0;  // of this node
  bool may_wait = false;    // for an index check or an opaque op
  std::int64_t saved = 0;   // elements of this version; more than it has if they cannot be
};

bool takes_part(Op op) {
  return op == Op::slice || op == Op::reshape || op == Op::permute || op == Op::take;
}

std::vector<Facts> find_parts(const Graph& graph) {
  std::vector<Facts> facts(graph.size());
  for (int at = 0; at < graph.size(); ++at) {
    if (graph.op(at) == Op::put) facts[graph.operand(at, 0)].put = at;
  }
  for (int at = 0; at < graph.size(); ++at) {
    Facts& own = facts[at];
    const Op op = graph.op(at);
    own.may_wait = op == Op::check_index || family(op) == Family::opaque;
    for (const Node* operand : graph.node(at).operands()) {
      own.may_wait |= facts[Graph::position(operand)].may_wait;
    }
    if (!takes_part(op)) continue;
    const int whole = graph.operand(at, 0);
    own.version = facts[whole].put != kNone ? whole : facts[whole].version;
    ++facts[whole].parts;
    // Its indices might fail, which is not the put's fault, or need the put's own result.
    if (op == Op::take && own.version != kNone && facts[graph.operand(at, 1)].may_wait) {
      facts[own.version].saved += graph.node(own.version).shape.element_count();
    }
  }
  return facts;
}

}  // namespace

void OldReaders::search(std::size_t array_count) {
  found_.clear();
  std::vector<NodeRef> live = Array::pending_nodes(array_count);
  live.append_range(roots_);
  std::vector<Node*> tops;
  tops.reserve(live.size());
  for (const NodeRef& node : live) tops.push_back(node.get());
  graph_.walk(tops, /*goes_everywhere=*/true);

  std::vector<Facts> facts = find_parts(graph_);
  std::unordered_map<int, std::vector<NodeRef>> readers;  // by version
  for (int at = 0; at < graph_.size(); ++at) {
    const Node& node = graph_.node(at);
    if (facts[at].version == kNone || node.references.holders() == facts[at].parts) continue;
    facts[facts[at].version].saved += node.shape.element_count();
    readers[facts[at].version].emplace_back(graph_[at].node);
  }
  for (int at = 0; at < graph_.size(); ++at) {
    const Facts& old = facts[at];
    if (old.put == kNone) continue;
    const bool can_save =
        old.parts + 1 == graph_[at].uses && old.saved <= graph_.node(at).shape.element_count() / 2;
    if (can_save && readers[at].empty()) continue;  // a wider search may find some
    found_[graph_[old.put].node] = can_save ? std::move(readers[at]) : std::vector<NodeRef>();
  }
}

std::vector<NodeRef> OldReaders::of(const Node& put, std::size_t puts_waiting) {
  const Node& old = *put.operands()[0];
  const auto bytes = static_cast<std::int64_t>(old.value->bytes());
  while (!found_.contains(&put)) {
    if (old.references.holders() == 1 || bytes < kSmallestSparedCopy ||
        searches_ == std::ssize(kArraysSearched) ||
        std::cmp_less(bytes / kBytesPerNode * puts_waiting, live_node_count())) {
      return {};
    }
    search(kArraysSearched[searches_++]);
  }
  std::vector<NodeRef> readers = std::move(found_.extract(&put).mapped());
  // Some have been read for the last time since the search.
  std::erase_if(readers, [](const NodeRef& node) { return node->references.holders() == 1; });
  return readers;
}

}  // namespace brazen::jit
