#include "jit/drawing/dataflow.h"

#include <algorithm>
#include <set>

#include "jit/drawing/labels.h"
#include "jit/plan/report.h"

namespace brazen::jit {

int Dataflow::add_vertex(const Node& node, int kernel) {
  explanation_.vertices.push_back(
      {kernel, std::string(reported_name(node)), to_string(node.site), node.dtype, node.shape});
  return static_cast<int>(explanation_.vertices.size()) - 1;
}

int Dataflow::add_array(Node& node) {
  held_.emplace_back(&node);
  return arrays_[&node] = add_vertex(node, Vertex::kStored);
}

int Dataflow::array_of(Node& node) {
  return arrays_.contains(&node) ? arrays_.at(&node) : add_array(node);
}

void Dataflow::link(int source, int target) {
  std::vector<int>& sources = explanation_.vertices[target].sources;
  if (!std::ranges::contains(sources, source)) sources.push_back(source);
}

Dataflow::Vertices Dataflow::add_ops(const KernelContents& contents, const Graph& graph,
                                     int kernel) {
  std::set<int> loaded;
  std::set<int> written;
  for (const Access& access : contents.accesses) {
    (access.is_store ? written : loaded).insert(access.node);
  }
  Vertices ops;
  const auto is_at_hand = [&](int node) { return ops.contains(node) || loaded.contains(node); };
  for (const int position : std::set(std::from_range, contents.nodes)) {
    const Node& node = graph.node(position);
    if (node.op == Op::scalar && !written.contains(position)) continue;
    const int vertex = add_vertex(node, kernel);
    for (int slot = 0; slot < std::ssize(node.operands()); ++slot) {
      int operand = graph.operand(position, slot);
      // A product reads through views, which are then no ops of any kernel.
      while (!is_at_hand(operand) && family(node.op) == Family::product &&
             family(graph.op(operand)) == Family::view) {
        operand = graph.operand(operand, 0);
      }
      if (!is_at_hand(operand)) continue;
      link(ops.contains(operand) ? ops.at(operand) : array_of(*graph[operand].node), vertex);
    }
    ops[position] = vertex;
  }
  return ops;
}

void Dataflow::add_plan(const Plan& plan, const Graph& graph, const Explanation& own) {
  int number = static_cast<int>(explanation_.kernels.size());
  Vertices stored;  // Several kernels can each write a piece of a concat.
  Vertices computed;
  for (const PlannedKernel& kernel : plan.kernels) {
    const Vertices ops = add_ops(kernel.contents, graph, number++);
    computed.insert_range(ops);
    for (const Access& access : kernel.contents.accesses) {
      if (!access.is_store || only_passes_between_stages(plan, kernel, access.node)) continue;
      if (!stored.contains(access.node)) stored[access.node] = add_array(*graph[access.node].node);
      link(ops.at(access.node), stored.at(access.node));
    }
  }
  for (const auto& [node, reason] : plan.refusals) {
    const Vertices& among = stored.contains(node) ? stored : computed;
    if (among.contains(node)) explanation_.vertices[among.at(node)].refusal = reason;
  }
  explanation_.kernels.append_range(own.kernels);
  explanation_.refused_merges.append_range(own.refused_merges);
}

void Dataflow::add_opaque(Node& node, const KernelReport& report) {
  const int vertex = add_vertex(node, static_cast<int>(explanation_.kernels.size()));
  explanation_.vertices[vertex].op = ops_label(report.ops);
  for (Node* operand : node.operands()) link(array_of(*operand), vertex);
  link(vertex, add_array(node));
  explanation_.kernels.push_back(report);
}

// The first result takes the place of the code op's own array, which stands for all of them.
void Dataflow::add_result(Node& result) {
  Node& code = *result.operands()[0];
  const int whole = array_of(code);
  if (results_taken_[&code]++ == 0) {
    add_alias(result, code);
    explanation_.vertices[whole].dtype = result.dtype;
    explanation_.vertices[whole].shape = result.shape;
  } else {
    const int array = add_array(result);
    explanation_.vertices[array].sources = explanation_.vertices[whole].sources;
  }
}

void Dataflow::add_alias(Node& alias, Node& original) {
  const int array = array_of(original);
  held_.emplace_back(&alias);
  arrays_[&alias] = array;
}

}  // namespace brazen::jit
