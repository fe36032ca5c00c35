#include "jit/fuse/fusion.h"

#include <algorithm>
#include <tuple>

#include "core/interruption.h"
#include "jit/fuse/reasons.h"
#include "jit/fuse/recompute_cost.h"
#include "jit/fuse/row_siblings.h"
#include "jit/fuse/store_rules.h"

namespace brazen::jit {
namespace {

constexpr int kSiblingSearch = 8;
constexpr std::size_t kMaxSiblingAxes = 8;

class Fuser {
 public:
  explicit Fuser(const GraphShapes& shapes)
      : shapes_(shapes), graph_(shapes.graph()), costs_(shapes), rules_(shapes, costs_, fusion_) {
    fusion_.uses_of_node.resize(graph_.size());
  }

  Fusion run() && {
    const auto [order, siblings] = order_visits(shapes_);
    for (const int node : order) {
      check_interrupt();
      if (!siblings || (node != siblings->output && node != siblings->row_results)) {
        visit(node);
      } else if (node == siblings->output) {
        store_together(*siblings);
      }
    }
    return std::move(fusion_);
  }

 private:
  const std::vector<int>& uses_of(int node) const { return fusion_.uses_of_node[node]; }
  Group& group_of(int use) { return fusion_.groups[fusion_.uses[use].group]; }

  void visit(int node) {
    if (graph_[node].is_input) return load_elsewhere(node);
    if (uses_of(node).empty() && !graph_[node].must_store) return;
    if (family(graph_.op(node)) == Family::product) return store_product(node);
    const std::string_view reason = graph_[node].must_store ? "" : rules_.reason_to_store(node);
    if (!reason.empty()) fusion_.refusals.push_back({node, reason});
    if (graph_[node].must_store || !reason.empty()) {
      return graph_.op(node) == Op::concat ? store_pieces(node) : store(node);
    }
    for (const int use : uses_of(node)) compute(use);
  }

  int add_use(int node, int group, Coordinates coordinates, AxisSet context, int part = 0) {
    Group& owner = fusion_.groups[group];
    AxisSet axes = 0;
    for (Index& index : coordinates) {
      axes |= owner.space.axes_of(index);
      if (index.terms.empty() || index.offset.constant()) continue;
      // Chained stencils reach one element by several routes, such as +1 then -1 and -1 then +1.
      const Size known =
          offsets_.try_emplace({node, index.offset.hint()}, index.offset).first->second;
      if (proven_equal(known, index.offset)) index.offset = known;
    }
    const Coordinates* interned = &*owner.coordinates.insert(std::move(coordinates)).first;
    const auto [known, is_new] = use_ids_.try_emplace({node, interned, part}, fusion_.uses.size());
    if (is_new) {
      fusion_.uses.push_back({node, group, interned, axes, axes, part});
      fusion_.uses_of_node[node].push_back(known->second);
      // Counted now, since inputs are visited long after their readers.
      if (graph_[node].is_input && counted_inputs_.insert({node, group}).second)
        ++owner.array_count;
    }
    fusion_.uses[known->second].context |= context;
    return known->second;
  }

  // Sharing an axis with another loop of the same extent lets their values be shared too.
  int choose_reduced_axis(Group& group, AxisSet outer, Size extent) {
    for (int axis = 0; axis < std::ssize(group.space.axes); ++axis) {
      if (group.space.axes[axis].extent == extent && group.order.require(outer, only(axis))) {
        return axis;
      }
    }
    const int axis = group.space.add_axis(extent);
    group.order.require(outer, only(axis));
    return axis;
  }

  // A small branch is paid for with its reader. A full kernel then cuts only the trunk of a long
  // expression, and does not leave a temporary for each of its terms.
  void charge(Group& group, int node) const {
    if (costs_.is_small_branch(node)) return;
    group.cost += info(graph_.op(node)).cost;
    for (const Node* operand : graph_.node(node).operands()) {
      charge_if_small(group, Graph::position(operand));
    }
  }

  void charge_if_small(Group& group, int node) const {
    if (costs_.is_small_branch(node)) group.cost += costs_.cost(node);
  }

  void compute(int id) {
    Use use = fusion_.uses[id];
    Group& group = fusion_.groups[use.group];
    const Node& node = graph_.node(use.node);
    const int forwarded = rules_.forwarded_slot(use);
    use.forwards = forwarded != kNone;
    if (!use.forwards) charge(group, use.node);
    AxisSet context = use.context;
    if (family(node.op) == Family::reduce) {
      group.order.require(use.axes, use.context & ~use.axes);
      const Size extent = shapes_[graph_.operand(use.node, 0)][node.attributes.axis];
      use.reduced_axis = choose_reduced_axis(group, use.axes, extent);
      group.reduced_axes |= only(use.reduced_axis);
      context = use.axes | only(use.reduced_axis);
    }
    // A reshape moves no element, so a take can read what is under it.
    if (node.op == Op::take || (node.op == Op::reshape && rules_.is_indexed(use.node))) {
      rules_.note_indexed(graph_.operand(use.node, 0));
    }
    for (int slot = 0; slot < std::ssize(node.operands()); ++slot) {
      if (use.forwards && slot != forwarded) continue;
      Coordinates read = operand_coordinates(shapes_, use.node, slot, *use.coordinates, group.space,
                                             use.reduced_axis);
      const int part = is_part(node.op) ? static_cast<int>(node.op == Op::imag) : use.part;
      use.operands.push_back(add_use(graph_.operand(use.node, slot), use.group, std::move(read),
                                     context, is_complex(node.operands()[slot]->dtype) ? part : 0));
    }
    fusion_.uses[id] = std::move(use);
  }

  void load_elsewhere(int node, std::span<const int> computed_uses = {}) {
    for (const int use : uses_of(node)) {
      if (std::ranges::contains(computed_uses, use)) continue;
      fusion_.uses[use].is_loaded = true;
      if (!graph_[node].is_input) ++group_of(use).array_count;
    }
  }

  // Of the groups that read the node, the one that runs first.
  int first_reader(int node) const {
    int reader = kNone;
    for (const int use : uses_of(node)) reader = std::max(reader, fusion_.uses[use].group);
    return reader;
  }

  bool visits_each_element_once(int id) {
    const Use& use = fusion_.uses[id];
    const IndexSpace& space = group_of(id).space;
    AxisSet seen = 0;
    for (std::size_t at = 0; at < use.coordinates->size(); ++at) {
      const Size extent = shapes_[use.node][at];
      if (extent.is(1)) continue;
      const Index& index = (*use.coordinates)[at];
      const int axis = first_axis(space.axes_of(index));
      if (axis == kNone || index != space.variable(axis) || contains(seen, axis) ||
          space.axes[axis].extent != extent) {
        return false;
      }
      seen |= only(axis);
    }
    return true;
  }

  // The use at which the node's first reader can store it in passing, or kNone.
  int find_passing_use(int node) {
    if (graph_.node(node).no_fuse || rules_.must_be_stored_first(node)) return kNone;
    const int reader = first_reader(node);
    int found = kNone;
    for (const int use : uses_of(node)) {
      if (fusion_.uses[use].group != reader) continue;
      if (found != kNone) return kNone;
      found = use;
    }
    if (found == kNone || is_full(group_of(found)) || !visits_each_element_once(found))
      return kNone;
    const Use& use = fusion_.uses[found];
    const bool fits =
        use.context == use.axes || (costs_.follows_reduction(node) && rules_.hoist(found));
    return fits ? found : kNone;
  }

  // A use of the whole node in a group that runs before `reader`: a sibling's, or a new one.
  // Siblings have extents that must be equal or, if it `guards_extents`, that happen to be.
  int use_in_earlier_group(int node, int reader, bool guards_extents = false) {
    SymbolicShape domain = shapes_[node];
    std::erase_if(domain, [](Size extent) { return extent.is(1); });
    const int count = static_cast<int>(fusion_.groups.size());
    const int oldest =
        graph_.node(node).no_fuse ? count : std::max(reader + 1, count - kSiblingSearch);
    int chosen = count;
    for (int candidate = count - 1; candidate >= oldest && chosen == count; --candidate) {
      const Group& group = fusion_.groups[candidate];
      const bool matches = std::ranges::equal(group.domain, domain, [&](Size one, Size other) {
        return one == other || (guards_extents && proven_equal(one, other));
      });
      if (matches && group.product == kNone && !is_full(group) &&
          group.space.axes.size() <= kMaxSiblingAxes &&
          !graph_.node(group.outputs[0].node).no_fuse) {
        chosen = candidate;
      }
    }
    if (chosen == count) {
      fusion_.groups.push_back({IndexSpace(shapes_.sizes()), domain});
      for (const Size extent : domain) fusion_.groups.back().space.add_axis(extent);
    }
    return use_along_first_axes(node, chosen);
  }

  int use_along_first_axes(int node, int chosen) {
    charge_if_small(fusion_.groups[chosen], node);
    const IndexSpace& space = fusion_.groups[chosen].space;
    Coordinates coordinates;
    int next_axis = 0;
    for (const Size extent : shapes_[node]) {
      coordinates.push_back(extent.is(1) ? space.constant(0) : space.variable(next_axis++));
    }
    return add_use(node, chosen, std::move(coordinates), 0);
  }

  // Gives the uses that it stores: this one and, if the node is complex, that of the other part.
  std::vector<int> add_outputs(int id, int node, const Coordinates& coordinates) {
    const Use use = fusion_.uses[id];
    std::vector<int> parts = {id};
    if (is_complex(graph_.node(node).dtype)) {
      parts.insert(parts.begin() + (1 - use.part),
                   add_use(use.node, use.group, *use.coordinates, use.context, 1 - use.part));
    }
    Group& group = group_of(id);
    const Index element = group.space.flatten(coordinates, shapes_[node]);
    for (const int part : parts) group.outputs.push_back({part, node, element});
    ++group.array_count;
    return parts;
  }

  void store_at(int use, int node) {
    const std::vector<int> parts = add_outputs(use, node, *fusion_.uses[use].coordinates);
    load_elsewhere(node, parts);
    for (const int part : parts) compute(part);
  }

  void store(int node) {
    const int use = find_passing_use(node);
    store_at(use != kNone ? use : use_in_earlier_group(node, first_reader(node)), node);
  }

  // In a new group, which runs before the readers of both.
  void store_together(RowSiblings siblings) {
    const int group = static_cast<int>(fusion_.groups.size());
    store_at(use_in_earlier_group(siblings.output, group - 1), siblings.output);
    store_at(use_along_first_axes(siblings.row_results, group), siblings.row_results);
    if (!graph_[siblings.row_results].must_store)
      fusion_.refusals.push_back({siblings.row_results, kSibling});
  }

  void store_product(int node) {
    load_elsewhere(node);
    const int number = static_cast<int>(fusion_.groups.size());
    Group& group = fusion_.groups.emplace_back(IndexSpace(shapes_.sizes()), SymbolicShape());
    group.product = node;
    for (int slot = 0; slot < std::ssize(graph_.node(node).operands()); ++slot) {
      group.operands.push_back(find_in_memory(shapes_, node, slot, graph_.device().is_cuda()));
      const int source = group.operands.back().source;
      rules_.note_factor(source);
      add_use(source, number, Coordinates(shapes_[source].size(), group.space.constant(0)), 0);
    }
  }

  void store_pieces(int node) {
    load_elsewhere(node);
    const int reader = first_reader(node);
    const int axis = graph_.node(node).attributes.axis;
    // Many pieces take several kernels, which are one source if no offset is a constant in it.
    const bool has_many = graph_.node(node).operand_count > kShortExtent;
    // All or none, since each pattern of equal pieces would be a plan of its own.
    const std::span<Node* const> pieces = graph_.node(node).operands();
    const bool are_alike = std::ranges::all_of(
        pieces, [&](const Node* piece) { return piece->shape == pieces[0]->shape; });
    Size start = has_many ? shapes_.start(node) : shapes_.sizes().constant(0);
    for (const Node* operand : pieces) {
      const int piece = Graph::position(operand);
      const int use = use_in_earlier_group(piece, reader, has_many || are_alike);
      Coordinates place = *fusion_.uses[use].coordinates;
      place[axis] = place[axis] + start;
      add_outputs(use, node, place);
      start = start + shapes_[piece][axis];
    }
  }

  const GraphShapes& shapes_;
  const Graph& graph_;
  RecomputeCosts costs_;
  Fusion fusion_;
  StoreRules rules_;
  std::map<std::tuple<int, const Coordinates*, int>, int> use_ids_;
  std::set<std::pair<int, int>> counted_inputs_;
  std::map<std::pair<int, std::int64_t>, Size> offsets_;  // by node and hint
};

}  // namespace

Fusion fuse(const GraphShapes& shapes) { return Fuser(shapes).run(); }

}  // namespace brazen::jit
