#include "jit/plan/overwrites.h"

#include <algorithm>
#include <optional>
#include <ranges>

namespace brazen::jit {
namespace {

// The store and all that it is computed from.
std::vector<bool> computed_before(const Phase& phase, int store) {
  std::vector<bool> is_before(phase.size());
  is_before[store] = true;
  for (int id = store; id >= 0; --id) {
    if (!is_before[id]) continue;
    for (const int operand : phase[id].operands()) is_before[operand] = true;
  }
  return is_before;
}

std::vector<int> finished_sources(const Phase& phase, int id) {
  const Instruction& store = phase[id];
  const std::vector<bool> is_before = computed_before(phase, id);
  std::map<int, bool> matches;
  for (const auto [at, value] : std::views::enumerate(phase.instructions())) {
    if (value.is_access() && !value.is_store()) {
      matches.try_emplace(value.source, true).first->second &=
          value.code == Code::load && value.index == store.index &&
          value.array_size == store.array_size && item_size(value.dtype) == item_size(store.dtype);
    }
    // A load may be repeated, or be a pointer, so what counts is when its readers run.
    for (const int operand : value.operands()) {
      if (!is_before[at] && phase[operand].is_access()) matches[phase[operand].source] = false;
    }
  }
  std::vector<int> sources;
  for (const auto& [source, is_match] : matches) {
    if (is_match) sources.push_back(source);
  }
  return sources;
}

}  // namespace

std::map<int, std::vector<int>> find_overwrites(const Graph& graph, const Phase& phase) {
  std::vector<int> stores;
  for (int id = 0; id < phase.size(); ++id) {
    if (phase[id].is_store()) stores.push_back(id);
  }
  // Stores that go through memory differently are not in one loop, and a concat may have pieces in
  // other kernels.
  const auto is_unfit = [&](int id) {
    return phase[id].index != phase[stores[0]].index || graph.op(phase[id].source) == Op::concat;
  };
  if (phase.reduced_axes() != 0 || std::ranges::any_of(stores, is_unfit)) return {};
  std::map<int, std::vector<int>> overwrites;
  for (const int id : stores) overwrites[phase[id].source] = finished_sources(phase, id);
  return overwrites;
}

std::vector<int> sole_destinations(const Graph& graph, const std::map<int, int>& kernel_of_node) {
  std::vector<std::optional<int>> found(graph.size());
  const auto add = [&](int at, int kernel) {
    found[at] = found[at].value_or(kernel) == kernel ? kernel : kNone;
  };
  std::vector<int> destinations(graph.size());
  for (int at = graph.size() - 1; at >= 0; --at) {
    if (graph[at].must_store) {
      const auto kernel = kernel_of_node.find(at);
      found[at] = kernel != kernel_of_node.end() ? kernel->second : kNone;
    }
    destinations[at] = found[at].value_or(kNone);
    for (const Node* operand : graph.node(at).operands())
      add(Graph::position(operand), destinations[at]);
  }
  return destinations;
}

}  // namespace brazen::jit
