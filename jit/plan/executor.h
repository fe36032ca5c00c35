// The hit path: allocates, fills in arguments, launches, and gives the nodes their values.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "jit/plan/plan.h"

namespace brazen::jit {

class Executor {
 public:
  // The plan is bound to the graph. No node is stored unless every kernel has succeeded.
  void run(Plan& plan, Graph& graph);
  void free_scratch();

 private:
  void run_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph);
  void launch(const Plan& plan, const Launch& launch, const Graph& graph);
  std::int64_t word(const Plan& plan, const LaunchArgument& argument, const Graph& graph) const;

  // All reused from one run to the next.
  std::vector<BufferRef> buffers_;
  std::vector<std::int64_t> arguments_;
  std::unique_ptr<Buffer> scratch_;
};

// For a check_index whose bad_index is set.
[[noreturn]] void throw_bad_index(const Node& check);

}  // namespace brazen::jit
