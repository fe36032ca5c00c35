// Gives every stored value a buffer, from the kernel that first writes it to the one that last
// reads it, and binds the kernels' arguments to them.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "jit/plan/pipelines.h"
#include "jit/plan/plan.h"

namespace brazen::jit {

class MemoryPlanner {
 public:
  MemoryPlanner(const Graph& graph, Plan& plan) : graph_(graph), plan_(plan) {}

  // In launch order.
  void begin_kernel(int naming_node, const Pipeline& pipeline);
  void add_generated(const Kernel& kernel, const EmittedKernel& emitted);
  void add_product(const LoweredGroup& group, Size elements);
  void finish(const Sizes& sizes);

  // Once it has finished: the nodes that only pass between the stages of a pipeline.
  std::set<int> unstored() const;

 private:
  int keep(Size size);
  int add_buffer(int node, Size count, DType dtype);
  void add_outputs(const Phase& phase);
  void allow_overwrites();
  void list_buffers_of_nodes();
  bool is_requested(int buffer) const;
  void make_blocks();
  LaunchArgument bind(const Argument& argument, int first_temporary);

  const Graph& graph_;
  Plan& plan_;
  std::map<int, int> buffer_of_node_;
  std::vector<int> last_kernel_;       // by buffer
  std::map<int, int> kernel_of_node_;  // the first that writes it
  std::map<int, int> last_reader_of_input_;
  std::map<int, std::vector<int>> overwrites_;
  std::set<int> written_by_rows_;
  std::map<int, int> stage_of_node_;  // within its kernel
  std::vector<int> needed_sizes_;
};

}  // namespace brazen::jit
