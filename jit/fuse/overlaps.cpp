#include "jit/fuse/overlaps.h"

namespace brazen::jit {
namespace {

bool overlaps(const GraphShapes& shapes, int position) {
  const Graph& graph = shapes.graph();
  if (graph.op(position) != Op::window) return false;
  const int axis = graph.node(position).attributes.axis;
  return shapes[graph.operand(position, 0)][axis].is(1) &&
         !at_most(shapes[position][axis + 1], shapes.step(position));
}

}  // namespace

std::vector<bool> find_costly_under_overlaps(const GraphShapes& shapes, const RecomputeCosts& costs,
                                             int least_cost) {
  const Graph& graph = shapes.graph();
  std::vector<bool> is_read_again(graph.size());
  std::vector<bool> is_costly(graph.size());
  for (int at = graph.size() - 1; at >= 0; --at) {
    if (is_read_again[at] && does_work(graph.op(at)) && costs.cost(at) >= least_cost) {
      is_costly[at] = true;
    } else if ((is_read_again[at] && !graph[at].must_store) || overlaps(shapes, at)) {
      for (const Node* operand : graph.node(at).operands()) {
        is_read_again[Graph::position(operand)] = true;
      }
    }
  }
  return is_costly;
}

}  // namespace brazen::jit
