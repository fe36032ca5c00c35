#include "jit/fuse/row_siblings.h"

#include <algorithm>
#include <numeric>

#include "jit/ir/index.h"

namespace brazen::jit {
namespace {

// Smaller arrays are still in cache for a second kernel.
constexpr std::int64_t kSmallestOutput = 1 << 16;
// Each pair that is tried costs a pass over the graph.
constexpr std::size_t kMaxCandidates = 4;

// The node and all that it is made from.
std::vector<bool> cone_of(const Graph& graph, int top) {
  std::vector<bool> is_below(graph.size());
  is_below[top] = true;
  for (int at = top; at >= 0; --at) {
    if (!is_below[at]) continue;
    for (const Node* operand : graph.node(at).operands()) is_below[Graph::position(operand)] = true;
  }
  return is_below;
}

// Reductions over a last axis whose results are reduced again, with no broadcast in between.
std::vector<int> find_row_results(const Graph& graph) {
  std::vector<bool> is_reduced(graph.size());
  std::vector<int> found;
  for (int at = graph.size() - 1; at >= 0 && found.size() < kMaxCandidates; --at) {
    const Node& node = graph.node(at);
    const bool is_reduction = family(graph.op(at)) == Family::reduce;
    for (const Node* operand : node.operands()) {
      const bool passes_on =
          is_reduced[at] && operand->shape.element_count() == node.shape.element_count();
      if (passes_on || (is_reduction && node.shape.element_count() == 1))
        is_reduced[Graph::position(operand)] = true;
      if (!is_reduction || !is_reduced[at]) continue;
      is_reduced[Graph::position(operand)] = true;
      if (node.attributes.axis + 1 == operand->shape.rank() && !node.no_fuse &&
          operand->shape.element_count() > kSmallestOutput) {
        found.push_back(at);
      }
    }
  }
  return found;
}

std::optional<RowSiblings> find_siblings(const GraphShapes& shapes) {
  const Graph& graph = shapes.graph();
  for (const int rows : find_row_results(graph)) {
    const int terms = graph.operand(rows, 0);
    std::vector<int> outputs;
    for (int at = 0; at < graph.size() && outputs.size() < kMaxCandidates; ++at) {
      if (graph[at].must_store && family(graph.op(at)) == Family::map && !graph.node(at).no_fuse &&
          graph.node(at).shape == graph.node(terms).shape) {
        outputs.push_back(at);
      }
    }
    const std::vector<bool> below_rows = cone_of(graph, rows);
    for (const int output : outputs) {
      const std::vector<bool> below_output = cone_of(graph, output);
      if (below_rows[output] || below_output[rows]) continue;
      for (int at = 0; at < graph.size(); ++at) {
        if (below_rows[at] && below_output[at] && shapes[at] == shapes[output] &&
            shapes[at] == shapes[terms] && !at_most(shapes.element_count(at), kSmallestOutput)) {
          return RowSiblings{output, rows};
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

VisitOrder order_visits(const GraphShapes& shapes) {
  const Graph& graph = shapes.graph();
  VisitOrder order{std::vector<int>(graph.size()), find_siblings(shapes)};
  std::iota(order.nodes.rbegin(), order.nodes.rend(), 0);
  if (!order.siblings) return order;
  const auto [output, rows] = *order.siblings;
  const std::vector<bool> below_output = cone_of(graph, output);
  const std::vector<bool> below_rows = cone_of(graph, rows);
  std::ranges::stable_sort(order.nodes, {}, [&](int at) {
    if (at == output || at == rows) return at == output ? 1 : 2;
    return below_output[at] || below_rows[at] ? 3 : 0;
  });
  return order;
}

}  // namespace brazen::jit
