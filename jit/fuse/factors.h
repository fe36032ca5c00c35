// Where in memory a product finds its operands. Views of them become strides.
#pragma once

#include <vector>

#include "jit/fuse/shapes.h"

namespace brazen::jit {

struct StridedOperand {
  int source;  // a node that is stored, or must be
  // In elements. Only the two factors of a matmul have strides, one for each axis.
  Size offset{};
  std::vector<Size> strides{};
};

// With `needs_unit_stride`, rows or columns are contiguous, as a GPU's libraries want.
StridedOperand find_in_memory(const GraphShapes& shapes, int product, int slot,
                              bool needs_unit_stride);

// How many of the first axes of a product's result count its rows. 0 if it has none of its own.
int row_axis_count(const Node& product);

}  // namespace brazen::jit
