// Pairs a loss with its gradient, or any total with a large output that shares its work.
//
// A total over rows and columns has no axis in common with the output. But if the results for its
// rows are stored, which costs next to nothing, one kernel can make both and read the rows once.
#pragma once

#include <optional>
#include <vector>

#include "jit/fuse/shapes.h"

namespace brazen::jit {

struct RowSiblings {
  int output;
  int row_results;  // a reduction over the last axis of the output's shape
};

struct VisitOrder {
  // Readers come first, and the siblings come together: the output, and then the row results.
  std::vector<int> nodes;
  std::optional<RowSiblings> siblings;
};

VisitOrder order_visits(const GraphShapes& shapes);

}  // namespace brazen::jit
