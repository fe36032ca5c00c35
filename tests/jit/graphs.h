// Graphs for the passes to work on, recorded with the public ops.
#pragma once

#include <vector>

#include "jit/fuse/graph.h"
#include "ops/creation.h"
#include "ops/host.h"
#include "ops/indexing.h"
#include "ops/operators.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::jit {

// Stored, with values that repeat only after a prime number of elements.
inline Array input(const Shape& shape) {
  std::vector<float> values(shape.element_count());
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = float(at * 37 % 1009) / 7 - 70;
  return asarray(values, shape);
}

// A node belongs to the latest walk that reached it, so one graph is used at a time.
class WalkedGraph : public Graph {
 public:
  explicit WalkedGraph(Array root) : root_(std::move(root)) { walk(std::array{root_.node()}); }

 private:
  Array root_;
};

}  // namespace brazen::jit
