#include "ops/backward.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "core/history.h"
#include "ops/backward_pass.h"
#include "ops/evaluation.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen {
namespace {

bool is_trained(const Array& target) {
  return is_inexact(target.dtype()) && !target.node_before_stop();
}

// Those of the pending arrays that read a node of the path. Left for later, they would keep the
// forward pass alive and compute it again.
std::vector<Array> side_results(std::vector<NodeRef> pending, std::vector<Node*> path) {
  std::vector<Array> results;
  if (path.empty()) return results;
  const std::uint64_t oldest = std::ranges::min(path, {}, &Node::birth)->birth;
  std::erase_if(pending, [&](const NodeRef& node) { return node->birth < oldest; });
  if (!pending.empty()) std::ranges::sort(path);
  for (const NodeRef& root : pending) {
    std::unordered_set<const Node*> seen;
    std::vector<NodeRef> ahead = {root};
    while (!ahead.empty() && !std::ranges::binary_search(path, ahead.back().get())) {
      const NodeRef node = std::move(ahead.back());
      ahead.pop_back();
      if (node->birth >= oldest && seen.insert(node.get()).second)
        ahead.append_range(pending_operands(*node));
    }
    if (!ahead.empty()) results.emplace_back(root);
  }
  return results;
}

// Adds to `roots` what a gradient needs before it is scattered, as an embedding's is, or else the
// gradient. A put runs between plans, so left to itself it would cut the pass in two, and the
// second half would compute activations again.
void add_before_puts(const NodeRef& gradient, std::vector<Array>& roots) {
  constexpr int kMostViews = 4;
  NodeRef base = gradient;
  NodeRef node = gradient;
  for (int views = 0; views < kMostViews;) {
    const std::vector<NodeRef> operands = pending_operands(*node);
    if (node->op == Op::put && !operands.empty()) {
      for (const NodeRef& operand : operands | std::views::drop(1)) roots.emplace_back(operand);
      node = base = operands[0];
      views = 0;
    } else if (operands.size() == 1 && family(node->op) != Family::opaque) {
      node = operands[0];
      ++views;
    } else {
      break;
    }
  }
  roots.emplace_back(std::move(base));
}

}  // namespace

std::vector<std::optional<Array>> backward(const Operand& loss, std::span<const Array> targets,
                                           const BackwardOptions& options) {
  const Recording recording("backward", loss.site());
  check_differentiable(loss);
  std::vector<Array> launched = {Array(loss.node())};
  std::vector<Array> trained;
  for (const auto [number, target] : std::views::enumerate(targets)) {
    if (!is_trained(target)) continue;
    check_target(target, *launched[0].node(), number);
    trained.push_back(target);
  }
  sync(trained, Wait::no);  // or each kernel that reads one would initialise it

  std::vector<std::optional<Array>> gradients(targets.size());
  RememberedNodes path;
  {
    std::vector<NodeRef> pending = Array::unread_pending_nodes();
    const FlagScope scope;
    flags().no_grad = false;
    const Array output =
        options.scale ? astype(loss, widen_half(loss.dtype())) * *options.scale : launched[0];
    flags().no_grad = true;
    const BackwardPass pass(output.share_node(), trained);
    for (const auto& [target, gradient] : std::views::zip(targets, gradients)) {
      if (!is_trained(target) || !pass.reaches(*target.node())) continue;
      gradient.emplace(pass.gradient(*target.node()));
      add_before_puts(nodes::below_reshapes(gradient->share_node()), launched);
    }
    // Kernels run in this order. With the last layer's first, each frees its activations early.
    std::ranges::sort(launched, {}, [](const Array& root) { return root.node()->birth; });
    std::vector<Node*> nodes = pass.path();
    if (!options.retain_graph) path.add(nodes);
    launched.append_range(side_results(std::move(pending), std::move(nodes)));
  }
  for (const std::optional<Array>& gradient : gradients) {
    if (gradient && flags().check_nan) recording.finish(*gradient);
  }
  sync(launched, Wait::no);
  launched.clear();
  for (const std::optional<Array>& gradient : gradients) {
    if (gradient) launched.push_back(*gradient);
  }
  sync(launched, Wait::no);
  path.cut();
  return gradients;
}

}  // namespace brazen
