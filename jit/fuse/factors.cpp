#include "jit/fuse/factors.h"

#include <optional>

#include "core/product_settings.h"
#include "jit/fuse/coordinates.h"

namespace brazen::jit {
namespace {

// Any strides give the right result, so these questions need no guards.
bool is_quick_to_read(const SymbolicShape& shape, const std::vector<Size>& strides,
                      bool needs_unit_stride) {
  bool has_unit_stride = false;
  for (std::size_t axis = shape.size() - 2; axis < shape.size(); ++axis) {
    const std::int64_t stride = shape[axis].is(1) ? 1 : strides[axis].hint();
    if (stride == 0 || (needs_unit_stride && stride < 0)) return false;
    has_unit_stride |= stride == 1;
  }
  return has_unit_stride || !needs_unit_stride;
}

bool is_stored_anyway(const Graph& graph, int node) {
  return graph[node].is_input || graph[node].must_store ||
         family(graph.op(node)) == Family::product;
}

}  // namespace

StridedOperand find_in_memory(const GraphShapes& shapes, int product, int slot,
                              bool needs_unit_stride) {
  const Graph& graph = shapes.graph();
  int node = graph.operand(product, slot);
  if (graph.op(product) != Op::matmul || slot > 1) {
    while (graph.op(node) == Op::reshape && !graph[node].must_store) node = graph.operand(node, 0);
    return {node};
  }
  const SymbolicShape& shape = shapes[node];
  IndexSpace space(shapes.sizes());
  Coordinates coordinates;
  for (const Size extent : shape) {
    const int axis = space.add_axis(extent);
    coordinates.push_back(extent.is(1) ? space.constant(0) : space.variable(axis));
  }
  std::optional<StridedOperand> deepest;
  for (bool is_part = false;; node = graph.operand(node, 0)) {
    const Index address = space.flatten(coordinates, shapes[node]);
    StridedOperand here{node, address.offset};
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      here.strides.push_back(address.coefficient(axis).value_or(shapes.sizes().constant(0)));
    }
    // Of a pending array, only the part that is read should be computed.
    if (!deepest || (address.is_affine() && (!is_part || is_stored_anyway(graph, node)) &&
                     is_quick_to_read(shape, here.strides, needs_unit_stride))) {
      deepest = std::move(here);
    }
    const Op op = graph.op(node);
    const bool is_view =
        op == Op::reshape || op == Op::permute || op == Op::broadcast || op == Op::slice;
    if (!is_view || graph[node].must_store) return *deepest;
    is_part |= op == Op::slice;
    coordinates = operand_coordinates(shapes, node, 0, coordinates, space, kNone);
  }
}

int row_axis_count(const Node& product) {
  if (product.op != Op::convolution) return product.shape.rank() - 1;
  const auto settings = ConvolutionSettings::of(product.attributes);
  if (settings.kind != ConvolutionKind::output) return 0;
  return settings.has_channels_last ? product.shape.rank() - 1 : 1;
}

}  // namespace brazen::jit
