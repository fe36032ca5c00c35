#include "jit/opaque/old_readers.h"

namespace brazen::jit {

std::optional<std::vector<NodeRef>> small_old_readers(const Graph& graph, const Node& put) {
  const int old = Graph::position(put.operands()[0]);
  if (graph.is_held(old)) return std::nullopt;
  struct Facts {
    bool is_part = false;      // of the old version
    bool must_wait = false;    // it may fail, or need the put's own result
    std::uint32_t parts = 0;   // of it
  };
  std::vector<Facts> facts(graph.size());
  facts[old].is_part = true;
  for (int at = old + 1; at < graph.size(); ++at) {
    const Op op = graph.op(at);
    if (op != Op::slice && op != Op::reshape && op != Op::permute && op != Op::take) continue;
    facts[at].is_part = facts[graph.operand(at, 0)].is_part;
    ++facts[graph.operand(at, 0)].parts;
  }
  if (facts[old].parts + 1 != graph[old].uses) return std::vector<NodeRef>();

  std::vector<NodeRef> readers;
  std::int64_t room = put.shape.element_count() / 2;
  for (int at = 0; at < graph.size(); ++at) {
    Facts& own = facts[at];
    own.must_wait = graph.op(at) == Op::check_index || family(graph.op(at)) == Family::opaque;
    for (const Node* operand : graph.node(at).operands()) {
      own.must_wait |= facts[Graph::position(operand)].must_wait;
    }
    if (!own.is_part || at == old || graph.node(at).references.holders() == own.parts) continue;
    room -= graph.node(at).shape.element_count();
    if (own.must_wait || room < 0) return std::vector<NodeRef>();
    readers.emplace_back(graph[at].node);
  }
  return readers;
}

}  // namespace brazen::jit
