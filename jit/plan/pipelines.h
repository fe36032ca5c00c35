// Finds the runs of kernels that a CPU can take a block of rows at a time: a product, what is made
// of each of its rows, the next product, and so on. What only passes between them stays in cache
// and is never stored whole.
#pragma once

#include <set>
#include <span>

#include "jit/fuse/lower.h"
#include "jit/schedule/schedule.h"

namespace brazen::jit {

// The margins of a block are computed twice, so it has at least this many rows for each of theirs.
inline constexpr std::int64_t kRowsPerMarginRow = 4;

// Of its `count` rows, a stage computes those of a block and margins `before` and `after` them.
struct StageRows {
  Size count;
  Size before;
  Size after;
};

struct Pipeline {
  std::size_t first = 0;   // the groups before it need nothing from it
  std::size_t length = 1;  // in groups; 1 is no pipeline
  Size rows{};
  std::vector<StageRows> stages{};
  bool has_images_as_rows = false;
  std::set<int> written_by_rows{};  // nodes of which each row is one run of memory
};

// Begins with the first group, which is a product. It marks the row axes of those that it takes,
// and moves any that were between them to the front.
Pipeline find_pipeline(const GraphShapes& shapes, std::span<LoweredGroup> groups,
                       const Target& target);

}  // namespace brazen::jit
