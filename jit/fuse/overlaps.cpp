#include "jit/fuse/overlaps.h"

#include "jit/fuse/reasons.h"
#include "jit/ir/index.h"

namespace brazen::jit {
namespace {

bool overlaps(const GraphShapes& shapes, int position) {
  const Graph& graph = shapes.graph();
  if (graph.op(position) != Op::window) return false;
  const int axis = graph.node(position).attributes.axis;
  return shapes[graph.operand(position, 0)][axis].is(1) &&
         !at_most(shapes[position][axis + 1], shapes.step(position));
}

// A CPU loads a padded row by vectors only if it reads neighbours. Where windows stride along a
// large one, a copy with its border costs less than an address for each lane. Gives that pad.
int find_strided_border(const GraphShapes& shapes, int window) {
  const Graph& graph = shapes.graph();
  const Node& node = graph.node(window);
  if (graph.device().is_cuda() || node.attributes.axis + 2 != node.shape.rank() ||
      shapes.step(window).is(1)) {
    return kNone;
  }
  int below = graph.operand(window, 0);
  while (family(graph.op(below)) == Family::view && graph.op(below) != Op::pad) {
    below = graph.operand(below, 0);
  }
  const bool pads_rows = graph.op(below) == Op::pad &&
                         graph.node(below).attributes.axis + 1 == graph.node(below).shape.rank();
  return pads_rows && !at_most(shapes.element_count(window), kSmallestExpansion) ? below : kNone;
}

}  // namespace

std::vector<std::string_view> reasons_under_windows(const GraphShapes& shapes,
                                                    const RecomputeCosts& costs, int least_cost) {
  const Graph& graph = shapes.graph();
  std::vector<std::string_view> reasons(graph.size());
  std::vector<bool> is_read_again(graph.size());
  std::vector<bool> is_broadcast(graph.size());
  for (int at = graph.size() - 1; at >= 0; --at) {
    if (is_read_again[at] && does_work(graph.op(at)) && costs.cost(at) >= least_cost) {
      reasons[at] = kOverlap;
    }
    const bool has_overlaps = overlaps(shapes, at);
    // A broadcast gives the lanes another axis to run along.
    if (has_overlaps && !is_broadcast[at]) {
      if (const int border = find_strided_border(shapes, at); border != kNone) {
        reasons[border] = kBorder;
      }
    }
    const bool passes_on =
        has_overlaps || (is_read_again[at] && reasons[at].empty() && !graph[at].must_store);
    const Node& node = graph.node(at);
    const bool may_stretch = family(node.op) == Family::map || node.op == Op::broadcast;
    for (const Node* operand : node.operands()) {
      const int below = Graph::position(operand);
      if (passes_on) is_read_again[below] = true;
      if ((is_broadcast[at] && family(node.op) == Family::view) ||
          (may_stretch && operand->shape.element_count() < node.shape.element_count())) {
        is_broadcast[below] = true;
      }
    }
  }
  return reasons;
}

}  // namespace brazen::jit
