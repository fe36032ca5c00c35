// The hit path: allocates, fills in arguments, launches, and gives the nodes their values.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "jit/plan/plan.h"
#include "jit/products/call.h"

namespace brazen::jit {

class Executor {
 public:
  // The plan is bound to the graph. No node is stored unless every kernel has been launched.
  void run(Plan& plan, Graph& graph);
  void free_scratch();

 private:
  void run_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph);
  void launch_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph);
  void profile_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph);
  void run_launches(const Plan& plan, const PlannedKernel& kernel, const Graph& graph);
  void run_pipeline(const Plan& plan, const PlannedKernel& kernel, const Graph& graph);
  void fill_arguments(const Plan& plan, const Launch& launch, const Graph& graph);
  ProductCall product_call(const Launch& launch, const Graph& graph) const;
  char* reserve_scratch(std::int64_t bytes);
  void allocate_statuses(const PlannedKernel& kernel);
  void launch_on_cpu(const Plan& plan, const Launch& launch);
  void launch_on_gpu(const Plan& plan, const Launch& launch, const Node& origin);
  void collect_checks(const PlannedKernel& kernel, const Graph& graph);
  std::int64_t word(const Plan& plan, const LaunchArgument& argument, const Graph& graph) const;

  Device* device_ = nullptr;
  // All reused from one run to the next.
  std::vector<BufferRef> buffers_;
  std::vector<std::int64_t> arguments_;
  std::vector<void*> argument_addresses_;
  std::map<int, BufferRef> statuses_;  // on a GPU, by check_index node
  std::unique_ptr<Buffer> scratch_;
};

// For a check_index whose bad_index is set.
[[noreturn]] void throw_bad_index(const Node& check);

}  // namespace brazen::jit
