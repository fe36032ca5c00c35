#include "jit/fuse/coordinates.h"

namespace brazen::jit {
namespace {

Coordinates through_reshape(const GraphShapes& shapes, int position, const Coordinates& own,
                            IndexSpace& space) {
  const Graph& graph = shapes.graph();
  const int operand = graph.operand(position, 0);
  Coordinates result(shapes[operand].size(), space.constant(0));
  for (const auto& [before, after] :
       reshape_groups(graph.node(operand).shape, graph.node(position).shape)) {
    Coordinates digits;
    SymbolicShape extents;
    for (const int axis : after) {
      digits.push_back(own[axis]);
      extents.push_back(shapes[position][axis]);
    }
    Index rest = space.flatten(digits, extents);
    for (std::size_t digit = before.size() - 1; digit > 0; --digit) {
      std::tie(rest, result[before[digit]]) = space.divide(rest, shapes[operand][before[digit]]);
    }
    result[before[0]] = rest;
  }
  return result;
}

// Replaces `count` coordinates from `first` on by one.
Coordinates collapse(Coordinates coordinates, int first, std::ptrdiff_t count, Index replacement) {
  const auto place = coordinates.begin() + first;
  coordinates.insert(coordinates.erase(place, place + count), std::move(replacement));
  return coordinates;
}

Coordinates through_op(const GraphShapes& shapes, int position, int slot, const Coordinates& own,
                       IndexSpace& space, int reduced_axis) {
  const Node& node = shapes.graph().node(position);
  const SymbolicShape& operand_shape = shapes[shapes.graph().operand(position, slot)];
  const std::ptrdiff_t rank = std::ssize(operand_shape);
  const int axis = node.attributes.axis;
  if (family(node.op) == Family::reduce) {
    return collapse(own, axis, std::ssize(own) - rank + 1, space.variable(reduced_axis));
  }
  if (node.op == Op::take) {
    if (slot == 1) return {own.begin() + axis, own.begin() + axis + rank};
    return collapse(own, axis, std::ssize(own) - rank + 1, space.constant(0));
  }
  if (node.op == Op::reshape) return through_reshape(shapes, position, own, space);

  Coordinates result(own.end() - rank, own.end());
  if (node.op == Op::slice) {
    result[axis] = own[axis] * shapes.step(position) + shapes.start(position);
  } else if (node.op == Op::window) {
    result[axis + 1] = own[axis] * shapes.step(position) + own[axis + 1] + shapes.start(position);
  } else if ((node.op == Op::pad && slot == 0) || node.op == Op::concat) {
    // Reads the nearest element outside the piece, so that whatever computes it stays in bounds.
    result[axis] =
        space.clamp(position_in_piece(shapes, position, slot, own, space), operand_shape[axis]);
  } else if (node.op == Op::roll) {
    result[axis] = space.wrap(own[axis] + shapes.start(position), operand_shape[axis]);
  } else if (node.op == Op::permute) {
    for (int each = 0; each < rank; ++each) {
      result[permuted_axis(node.attributes.bits, each)] = own[each];
    }
  }
  return result;
}

Index without_clamps(const Index& index, const IndexSpace& space) {
  Index result = index;
  for (const auto& [atom, coefficient] : index.terms) {
    if (atom >= kMaxAxes && space.derived(atom).kind == DerivedAtom::Kind::clamp)
      result = result.without(atom) + space.derived(atom).operand * coefficient;
  }
  return result;
}

}  // namespace

Index position_in_piece(const GraphShapes& shapes, int position, int slot, const Coordinates& own,
                        const IndexSpace& space) {
  const Graph& graph = shapes.graph();
  const int axis = graph.node(position).attributes.axis;
  Size start = graph.op(position) == Op::pad ? shapes.start(position) : shapes.sizes().constant(0);
  for (int earlier = 0; earlier < slot; ++earlier) {
    start = start + shapes[graph.operand(position, earlier)][axis];
  }
  // Where a clamp of an outer piece acts, nothing is selected, so any element in bounds will do.
  // But a user's function must see only operands that belong together.
  return (graph.calls_user_function() ? own[axis] : without_clamps(own[axis], space)) + start * -1;
}

Coordinates operand_coordinates(const GraphShapes& shapes, int position, int slot,
                                const Coordinates& own, IndexSpace& space, int reduced_axis) {
  Coordinates result = through_op(shapes, position, slot, own, space, reduced_axis);
  const SymbolicShape& shape = shapes[shapes.graph().operand(position, slot)];
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].is(1)) result[axis] = space.constant(0);
  }
  return result;
}

}  // namespace brazen::jit
