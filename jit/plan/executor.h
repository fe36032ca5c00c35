// The hit path: allocates, fills in arguments, launches, and gives the nodes their values.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "jit/plan/plan.h"
#include "jit/plan/survivors.h"
#include "jit/products/call.h"

namespace brazen::jit {

class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() { free_scratch(); }

  // The plan is bound to the graph. Unless every kernel has been launched, no node is stored but
  // those of a kernel that has written over an input.
  void run(Plan& plan, Graph& graph, bool is_new = true);
  void free_scratch();

 private:
  bool choose_buffer(const Plan& plan, int buffer, const Graph& graph);
  void commit(const Plan& plan, const Graph& graph);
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
  Survivors survivors_;
  std::vector<Buffer*> overwritten_;  // by the kernel that is running
  std::vector<int> irreversible_;     // the buffers of kernels that have written over an input
  std::vector<std::int64_t> arguments_;
  std::vector<void*> argument_addresses_;
  std::map<int, BufferRef> statuses_;  // on a GPU, by check_index node
  // The CPU's. It is kept as pooled memory is, and so is not counted as in use.
  char* scratch_ = nullptr;
  std::int64_t scratch_bytes_ = 0;
};

// For a check_index whose bad_index is set.
[[noreturn]] void throw_bad_index(const Node& check);

}  // namespace brazen::jit
