// Finds the runs of kernels that a CPU can take a block of rows at a time: a product, what is made
// of each of its rows, the next product, and so on. What only passes between them stays in cache
// and is never stored whole.
#pragma once

#include <set>
#include <span>

#include "jit/fuse/lower.h"
#include "jit/schedule/schedule.h"

namespace brazen::jit {

struct Pipeline {
  std::size_t first = 0;   // the groups before it need nothing from it
  std::size_t length = 1;  // in groups; 1 is no pipeline
  Size rows{};
  bool has_images_as_rows = false;
  std::set<int> written_by_rows{};  // nodes of which each row is one run of memory
};

// Begins with the first group. It marks the row axes of those that it takes, and moves any that
// were between them to the front.
Pipeline find_pipeline(const GraphShapes& shapes, std::span<LoweredGroup> groups,
                       const Target& target);

}  // namespace brazen::jit
