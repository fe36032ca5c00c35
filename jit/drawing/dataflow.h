// Joins the kernels of one explanation, from all of its plans and opaque ops, into one graph.
#pragma once

#include <map>
#include <vector>

#include "jit/plan/plan.h"

namespace brazen::jit {

class Dataflow {
 public:
  explicit Dataflow(Explanation& explanation) : explanation_(explanation) {}

  // In launch order, and before the nodes are stored. `own` is what make_plan said of the plan.
  void add_plan(const Plan& plan, const Graph& graph, const Explanation& own);
  void add_opaque(Node& node, const KernelReport& report);
  // For a code_result or a routine_result, which is no kernel.
  void add_result(Node& result);
  // For a reshape that shares its operand's buffer.
  void add_alias(Node& alias, Node& original);

 private:
  using Vertices = std::map<int, int>;  // by position in the graph

  int add_vertex(const Node& node, int kernel);
  int add_array(Node& node);
  int array_of(Node& node);
  void link(int source, int target);
  Vertices add_ops(const KernelContents& contents, const Graph& graph, int kernel);

  Explanation& explanation_;
  std::map<const Node*, int> arrays_;
  std::vector<NodeRef> held_;  // so that no other node takes one of those addresses
  std::map<const Node*, int> results_taken_;
};

}  // namespace brazen::jit
