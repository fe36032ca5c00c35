#include "ops/gradients.h"

#include <algorithm>
#include <optional>

#include "core/history.h"
#include "ops/backward_pass.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/selection.h"
#include "ops/writing.h"

namespace brazen {
namespace {

// Targets that depend on an earlier gradient are the result of a training step. Launching one step
// at a time gives every step the same plan, where a flush would compile many unrolled together. And
// if history must be cut, the best place is between two steps.
void end_previous_step(std::span<const Array> targets) {
  std::vector<NodeRef> stepped;
  for (const Array& target : targets) {
    if (target.node()->follows_gradient) stepped.push_back(target.share_node());
  }
  if (stepped.empty()) return;
  const std::uint64_t birth =
      std::ranges::max(stepped, {}, [](const NodeRef& node) { return node->birth; })->birth;
  std::erase_if(stepped, [](const NodeRef& node) { return node->is_stored(); });
  if (!stepped.empty()) flush(std::move(stepped));
  trim_history_up_to(birth);
}

// This is no write, so what has read a selection's whole source has still read `x`.
void change_stop(const Array& x, NodeRef node, NodeRef before_stop) {
  auto selection = x.selection();
  x.rebind(std::move(node), std::move(before_stop));
  x.defer(std::move(selection));
}

}  // namespace

std::vector<Array> grad(const Operand& y, std::span<const Array> targets) {
  const Recording recording("grad", y.site());
  check_differentiable(y);
  const NodeRef output = y.node();
  for (std::size_t number = 0; number < targets.size(); ++number) {
    check_target(targets[number], *output, number);
  }
  std::vector<Array> gradients;
  {
    // Element-wise ops have read a selection's whole source, and the others its own node.
    std::vector<Array> reached(targets.begin(), targets.end());
    for (const Array& target : targets) {
      if (target.selection()) reached.emplace_back(target.selection()->whole);
    }
    const BackwardPass backward(output, reached);
    for (const Array& target : targets) {
      gradients.emplace_back(backward.gradient(*target.node()));
      const auto& selection = target.selection();
      if (!selection) continue;
      const Array of_whole(backward.gradient(*selection->whole));
      gradients.back() =
          gradients.back() + select(of_whole, Array(selection->mask), selection->axis);
    }
  }
  end_previous_step(targets);
  for (Array& gradient : gradients) gradient = recording.finish(gradient);
  return gradients;
}

Array detach(const Operand& x) {
  const Recording recording("detach", x.site());
  return recording.finish(detached(x.node()));
}

void stop_grad(const Array& x) {
  if (!x.node_before_stop()) change_stop(x, detached(x.share_node()), x.share_node());
}

void start_grad(const Array& x) {
  if (NodeRef node = x.node_before_stop()) change_stop(x, std::move(node), {});
}

void update(const Array& target, const Operand& given) {
  const Recording recording("update", given.site());
  std::optional<Array> storage;
  const Operand values = amp::unrounded(given, storage);
  const Array converted =
      astype(values, values.is_scalar() ? result_type(target, values) : values.dtype());
  write_result(recording, target, detach(converted));
}

}  // namespace brazen
