#include "ops/nan_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/error.h"
#include "core/explanation.h"
#include "core/flags.h"
#include "ops/evaluation.h"
#include "ops/host.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/reductions.h"

namespace brazen {
namespace {

struct GradientStep {
  std::uint64_t first_birth;
  std::string_view op_name;
  Site site;
};
thread_local std::vector<GradientStep> gradient_steps;

// One op's part of the graph, taken before evaluation lets go of it.
struct OpGraph {
  std::unordered_map<const Node*, std::vector<NodeRef>> operands;  // of the op's own nodes
  std::vector<Array> inputs;                                       // the floats, scalars too
  bool computes = false;
  bool is_elementwise = true;
};

OpGraph find_graph(const NodeRef& result, std::uint64_t first_birth) {
  OpGraph graph;
  std::vector<NodeRef> wanted = {result};
  while (!wanted.empty()) {
    const NodeRef node = std::move(wanted.back());
    wanted.pop_back();
    const auto [entry, is_new] = graph.operands.try_emplace(node.get());
    if (!is_new) continue;
    if (node->birth >= first_birth) entry->second = pending_operands(*node);
    if (entry->second.empty()) {
      // The node of a Function, or of a code op with several outputs, holds no numbers.
      const bool is_array = !node->is_stored() || node->value->data() != nullptr;
      if (is_inexact(node->dtype) && is_array) graph.inputs.emplace_back(node);
      continue;
    }
    graph.computes |= family(node->op) != Family::view;
    const bool keeps_places = node->op == Op::broadcast || node->op == Op::custom_result ||
                              (node->op == Op::reshape && node->shape == entry->second[0]->shape);
    graph.is_elementwise &= family(node->op) == Family::map || keeps_places;
    wanted.append_range(entry->second);
  }
  return graph;
}

bool is_finite(const Array& x) { return !is_inexact(x.dtype()) || item<bool>(all(isfinite(x))); }

// An element-wise op is excused only where an input has such a value; any other op, wherever.
bool has_made(Op test, const Array& result, const OpGraph& graph) {
  Array made = elementwise(test, result);
  for (const Array& input : graph.inputs) {
    const Array given = elementwise(test, input);
    made = made & ~(graph.is_elementwise ? given : any(given));
  }
  return item<bool>(any(made));
}

// Follows what is not finite back from the result, as far as the op's own nodes go.
const Node& find_origin(const Node& result, const OpGraph& graph) {
  const auto is_suspect = [&](const NodeRef& node) {
    return !graph.operands.at(node.get()).empty() && !is_finite(Array(node));
  };
  for (const Node* node = &result;;) {
    const std::vector<NodeRef>& operands = graph.operands.at(node);
    const auto suspect = std::ranges::find_if(operands, is_suspect);
    if (suspect == operands.end()) return *node;
    node = suspect->get();
  }
}

// Empty unless the op is a gradient.
std::string blame_forward_op(const Node& result, const OpGraph& graph) {
  if (gradient_steps.empty()) return {};
  const std::uint64_t birth = find_origin(result, graph).birth;
  for (const GradientStep& step : std::views::reverse(gradient_steps)) {
    if (step.first_birth <= birth)
      return fmt::format(", in the gradient of the {} at {}", step.op_name, to_string(step.site));
  }
  return {};
}

}  // namespace

void check_nan(const Array& result, std::string_view op_name, std::uint64_t first_birth) {
  std::erase_if(gradient_steps,
                [&](const GradientStep& step) { return step.first_birth < first_birth; });
  if (!is_inexact(result.dtype())) return;
  const OpGraph graph = find_graph(result.share_node(), first_birth);
  if (!graph.computes) return;
  sync(result);
  if (is_finite(result)) return;
  const bool made_nan = has_made(Op::isnan, result, graph);
  if (!made_nan && !has_made(Op::isinf, result, graph)) return;
  throw FloatingPointError(fmt::format("check_nan: {} at {} made {} in {}{}", op_name,
                                       to_string(detail::recording_site),
                                       made_nan ? "a NaN" : "an infinity", name(result.dtype()),
                                       blame_forward_op(*result.node(), graph)));
}

void note_gradient_of(const Node& forward) {
  if (!flags().check_nan) return;
  gradient_steps.push_back(
      {detail::next_birth.load(std::memory_order_relaxed), reported_name(forward), forward.site});
}

}  // namespace brazen
