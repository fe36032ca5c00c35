// Which values outlive a run of a plan. That depends on what the program still holds, which is no
// part of a plan's key.
#pragma once

#include <cstdint>
#include <vector>

#include "jit/plan/plan.h"

namespace brazen::jit {

class Survivors {
 public:
  void start(const Plan& plan, const Graph& graph) {
    plan_ = &plan;
    graph_ = &graph;
    fates_.clear();
  }

  // Whether the buffer's node is to be stored though nobody asked: it is held, or an array that
  // stays pending would otherwise compute a product again.
  bool is_wanted(int buffer);
  // Whether nothing can read an input's value once its readers in the graph are stored.
  bool is_last_use(int input);

 private:
  enum Fate : std::uint8_t { kStored = 1, kNeeded = 2, kRemembered = 4 };

  std::uint8_t fate(int position);

  const Plan* plan_ = nullptr;
  const Graph* graph_ = nullptr;
  std::vector<std::uint8_t> fates_;  // by node, once they have been asked for
};

}  // namespace brazen::jit
