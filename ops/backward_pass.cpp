#include "ops/backward_pass.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "ops/code_recorder.h"
#include "ops/custom_call.h"
#include "ops/gradient_rules.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen {
namespace {

std::uint64_t oldest_birth(std::span<const Array> targets) {
  std::uint64_t oldest = std::numeric_limits<std::uint64_t>::max();
  for (const Array& target : targets) oldest = std::min(oldest, target.node()->birth);
  return oldest;
}

}  // namespace

void check_differentiable(const Operand& y) {
  if (is_complex(y.dtype())) {
    fail<TypeError>("the output has dtype {}; differentiate its real part, or a real loss",
                    name(y.dtype()));
  }
  if (!is_float(y.dtype())) {
    fail<TypeError>("the output has dtype {}, and only floats have gradients", name(y.dtype()));
  }
}

void check_target(const Array& target, const Node& y, std::size_t number) {
  if (!is_inexact(target.dtype())) {
    fail<TypeError>("target {} has dtype {}, and only floats have gradients; cast it before use",
                    number, name(target.dtype()));
  }
  if (target.node_before_stop()) {
    fail<ValueError>("target {} is stopped; call start_grad before computing with it", number);
  }
  const auto& selection = target.selection();
  if (const Node& node = selection ? *selection->whole : *target.node(); node.birth > y.birth) {
    fail<ValueError>("target {} was made or written (at {}) after the output was recorded (at {})",
                     number, to_string(node.site), to_string(y.site));
  }
}

BackwardPass::BackwardPass(const NodeRef& y, std::span<const Array> targets)
    : oldest_birth_(oldest_birth(targets)), ancestry_(y, oldest_birth_) {
  for (const Array& target : targets) gradients_[target.node()];
  const std::vector<int> order = ancestry_.oldest_first();
  states_.resize(order.size());
  for (const int position : order) states_[position].is_needed = may_lead_to_target(position);
  states_[0].sum = Array(nodes::filled(y->shape, 1, y->dtype));
  for (const int position : std::views::reverse(order)) visit(position);
}

NodeRef BackwardPass::gradient(const Node& target) const {
  NodeRef found = gradients_.at(&target);
  if (!found) found = nodes::filled(target.shape, 0, target.dtype);
  NodeRef own = nodes::identity(found);
  if (found->is_placed || target.is_placed) own->device = target.device;
  own->is_placed = target.is_placed;
  own->follows_gradient = true;
  return own;
}

std::vector<Node*> BackwardPass::path() const {
  std::vector<Node*> nodes;
  for (int position = 0; position < std::ssize(states_); ++position) {
    Node* const node = ancestry_[position].node;
    if (states_[position].is_needed && !gradients_.contains(node)) nodes.push_back(node);
  }
  return nodes;
}

bool BackwardPass::may_hide_target(const Ancestry::Entry& entry) const {
  return entry.is_cut && entry.node->birth > oldest_birth_;
}

bool BackwardPass::may_lead_to_target(int position) const {
  const Ancestry::Entry& entry = ancestry_[position];
  const auto is_needed = [&](int operand) { return states_[operand].is_needed; };
  return gradients_.contains(entry.node) || may_hide_target(entry) ||
         (entry.node->passes_gradient() && std::ranges::any_of(entry.operands, is_needed));
}

void BackwardPass::pass_back(int position, const std::optional<Array>& part) {
  std::optional<Array>& sum = states_[position].sum;
  if (part) sum = sum ? *sum + astype(*part, widen_half(part->dtype())) : part;
}

void BackwardPass::visit_custom_call(int position) {
  const auto parts =
      apply_custom_rule(ancestry_, position, std::exchange(states_[position].results, {}));
  for (std::size_t slot = 0; slot < parts.size(); ++slot) {
    const int input = ancestry_[position].operands[slot];
    if (states_[input].is_needed) pass_back(input, parts[slot]);
  }
}

void BackwardPass::visit_code(int position) {
  const std::map<int, Array> results = std::exchange(states_[position].results, {});
  const std::vector<int>& operands = ancestry_[position].operands;
  for (int slot = 1; slot < std::ssize(operands); ++slot) {
    if (states_[operands[slot]].is_needed && is_float(ancestry_[operands[slot]].node->dtype))
      pass_back(operands[slot], code_gradient(ancestry_, position, slot, results));
  }
}

void BackwardPass::pass_to_call(int position, int number, const Array& gradient) {
  if (!states_[position].is_needed) return;
  const auto [known, is_new] = states_[position].results.try_emplace(number, gradient);
  if (!is_new) known->second = known->second + gradient;
}

void BackwardPass::visit(int position) {
  const std::optional<Array> sum = std::exchange(states_[position].sum, std::nullopt);
  if (!sum && states_[position].results.empty()) return;
  const Ancestry::Entry& entry = ancestry_[position];
  if (may_hide_target(entry)) {
    fail<ValueError>(
        "the history of the {} at {} was cut to fit history_budget, or ended by an optimizer; "
        "raise that flag, give the optimizer retain_graph, or end history that is not needed "
        "with update, detach or no_grad",
        name(entry.node->op), to_string(entry.node->site));
  }
  note_gradient_of(*entry.node);
  if (!sum) return entry.node->op == Op::code ? visit_code(position) : visit_custom_call(position);
  const Array gradient(nodes::convert(*sum, entry.node->dtype));
  if (const auto target = gradients_.find(entry.node); target != gradients_.end())
    target->second = gradient.share_node();
  if (!entry.node->passes_gradient() || entry.operands.empty()) return;
  if (entry.node->op == Op::custom_result || entry.node->op == Op::code_result)
    return pass_to_call(entry.operands.back(), entry.node->attributes.axis, gradient);
  if (entry.node->op == Op::code) {
    pass_to_call(position, 0, gradient);
    return visit_code(position);
  }
  GradientRule rule(ancestry_, position, gradient);
  for (int slot = 0; slot < std::ssize(entry.operands); ++slot) {
    const int receiver = rule.receiver(slot);
    State& state = states_[receiver];
    if (!state.is_needed) continue;
    if (std::optional<Array> total = state.sum ? rule.add_in_place(*state.sum) : std::nullopt) {
      state.sum = std::move(total);
    } else {
      pass_back(receiver, rule.apply(slot));
    }
  }
}

}  // namespace brazen
