#include "jit/fuse/lower.h"

#include <algorithm>
#include <limits>

#include "core/interruption.h"

namespace brazen::jit {
namespace {

// To a kernel, a complex array is a real one of twice the length.
Instruction access(Code code, const GraphShapes& shapes, int node, const Index& element, int part) {
  const DType dtype = shapes.graph().node(node).dtype;
  const bool has_parts = is_complex(dtype);
  return {.code = code,
          .dtype = part_type(dtype),
          .source = node,
          .array_size = has_parts ? shapes.element_count(node) * 2 : shapes.element_count(node),
          .index = has_parts ? element * shapes.sizes().constant(2) + shapes.sizes().constant(part)
                             : element};
}

int lower_reduction(const Node& node, const Use& use, int operand, Phase& phase) {
  DType dtype = node.dtype;
  if (is_arg_reduction(node.op)) {
    if (phase[operand].dtype == DType::boolean) {
      operand = phase.add_map(Op::cast, DType::uint8, operand);
    }
    // Narrow positions keep twice the lanes busy.
    const Size extent = phase.space.axes[use.reduced_axis].extent;
    if (at_most(extent, std::numeric_limits<std::int32_t>::max() / 2)) dtype = DType::int32;
  }
  const int result = phase.add({.code = Code::reduce,
                                .dtype = dtype,
                                .op = node.op,
                                .operand_slots = {operand, kNone, kNone},
                                .axis = use.reduced_axis});
  return phase.add_map(Op::cast, node.dtype, result);
}

// The first operand that covers the position, or else the last.
int select_piece(const GraphShapes& shapes, const Use& use, const std::vector<int>& operands,
                 Phase& phase) {
  const Node& node = shapes.graph().node(use.node);
  int selected = operands.back();
  for (int slot = static_cast<int>(operands.size()) - 2; slot >= 0; --slot) {
    const int inside = phase.add(
        {.code = Code::in_range,
         .dtype = DType::boolean,
         .index = position_in_piece(shapes, use.node, slot, *use.coordinates, phase.space),
         .bound = shapes[shapes.graph().operand(use.node, slot)][node.attributes.axis]});
    selected = phase.add_map(Op::where, part_type(node.dtype), inside, operands[slot], selected);
  }
  return selected;
}

int lower_use(const GraphShapes& shapes, const Use& use, std::vector<int> operands, Phase& phase) {
  const Node& node = shapes.graph().node(use.node);
  const Coordinates& coordinates = *use.coordinates;
  const int axis = node.attributes.axis;
  if (use.forwards) return operands[0];
  if (const std::optional<bool> truth = keyed_truth(node))
    operands.back() =
        phase.add({.code = Code::constant, .dtype = node.dtype, .bits = *truth ? 1U : 0U});
  switch (node.op) {
    case Op::scalar:
      return phase.add({.code = Code::parameter, .dtype = node.dtype, .source = use.node});
    case Op::iota:
      return phase.add({.code = Code::position,
                        .dtype = node.dtype,
                        .index = coordinates[0],
                        .bound = shapes[use.node][0]});
    case Op::pad:
    case Op::concat:
      return select_piece(shapes, use, operands, phase);
    case Op::check_index:
      return phase.add({.code = Code::map,
                        .dtype = node.dtype,
                        .op = node.op,
                        .operand_slots = {operands[0], kNone, kNone},
                        .source = use.node,
                        .bound = shapes.start(use.node)});
    case Op::expression:
      return phase.add({.code = Code::map,
                        .dtype = node.dtype,
                        .op = node.op,
                        .operand_slots = std::move(operands),
                        .bits = node.attributes.bits});
    case Op::take: {
      const SymbolicShape& shape = shapes[shapes.graph().operand(use.node, 0)];
      Instruction gather = phase[operands[0]];  // the load of position 0
      gather.code = Code::gather;
      gather.op = Op::take;
      gather.operand_slots[0] = operands[1];
      gather.bound = shape[axis];
      gather.stride = shapes.sizes().constant(is_complex(node.dtype) ? 2 : 1);
      for (std::size_t inner = axis + 1; inner < shape.size(); ++inner) {
        gather.stride = gather.stride * shape[inner];
      }
      return phase.add(gather);
    }
    default:
      break;
  }
  if (family(node.op) == Family::view) return operands[0];
  if (family(node.op) == Family::reduce) return lower_reduction(node, use, operands[0], phase);
  operands.resize(3, kNone);
  return phase.add_map(node.op, node.dtype, operands[0], operands[1], operands[2]);
}

}  // namespace

std::vector<LoweredGroup> lower(const GraphShapes& shapes, const Fusion& fusion) {
  std::vector<LoweredGroup> groups;
  groups.reserve(fusion.groups.size());
  for (const Group& group : fusion.groups) {
    groups.push_back({Phase(group.space), {}, group.product, group.operands});
    if (group.product != kNone) groups.back().nodes.push_back(group.product);
  }

  std::vector<int> values(fusion.uses.size());
  for (const std::vector<int>& uses : fusion.uses_of_node) {
    check_interrupt();
    for (const int id : uses) {
      const Use& use = fusion.uses[id];
      Phase& phase = groups[use.group].phase;
      std::vector<int>& nodes = groups[use.group].nodes;
      if (use.is_loaded) {
        const Index element = phase.space.flatten(*use.coordinates, shapes[use.node]);
        values[id] = phase.add(access(Code::load, shapes, use.node, element, use.part));
        continue;
      }
      std::vector<int> operands = use.operands;
      for (int& operand : operands) operand = values[operand];
      values[id] = lower_use(shapes, use, std::move(operands), phase);
      if (nodes.empty() || nodes.back() != use.node) nodes.push_back(use.node);
    }
  }
  for (std::size_t group = 0; group < groups.size(); ++group) {
    Phase& phase = groups[group].phase;
    for (const Output& output : fusion.groups[group].outputs) {
      if (!std::ranges::contains(groups[group].nodes, output.node))
        groups[group].nodes.push_back(output.node);
      Instruction store =
          access(Code::store, shapes, output.node, output.address, fusion.uses[output.use].part);
      store.operand_slots[0] = values[output.use];
      phase.add(std::move(store));
    }
  }
  std::ranges::reverse(groups);
  return groups;
}

}  // namespace brazen::jit
