#include "ops/backward.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "core/history.h"
#include "ops/backward_pass.h"
#include "ops/evaluation.h"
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
      if (is_trained(target) && pass.reaches(*target.node()))
        launched.push_back(gradient.emplace(pass.gradient(*target.node())));
    }
    std::vector<Node*> nodes = pass.path();
    if (!options.retain_graph) path.add(nodes);
    launched.append_range(side_results(std::move(pending), std::move(nodes)));
  }
  for (const std::optional<Array>& gradient : gradients) {
    if (gradient && flags().check_nan) recording.finish(*gradient);
  }
  sync(launched, Wait::no);
  path.cut();
  return gradients;
}

}  // namespace brazen
