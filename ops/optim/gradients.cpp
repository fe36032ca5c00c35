// An optimizer's gradients, from the backward pass until the step.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <ranges>

#include "core/log.h"
#include "ops/backward.h"
#include "ops/creation.h"
#include "ops/distributed/training.h"
#include "ops/operators.h"
#include "ops/optim/optimizer.h"
#include "ops/optim/step_scope.h"
#include "ops/promotion.h"
#include "ops/reductions.h"

namespace brazen::optim {
namespace {

// Such a loss would train nothing, and say nothing.
void check_has_history(const Array& loss, std::span<const Array> targets) {
  const auto is_loss = [&](const Array& target) { return target.node() == loss.node(); };
  if (is_float(loss.dtype()) && loss.node()->no_grad && std::ranges::none_of(targets, is_loss))
    fail<ValueError>("the loss has no history: it was detached, or computed under no_grad");
}

// It is no error, since one of several optimizers may have nothing to do for a while.
void warn_if_none(std::span<const std::optional<Array>> gradients, Site site) {
  if (std::ranges::any_of(gradients, &std::optional<Array>::has_value)) return;
  static std::atomic_flag has_warned;
  if (has_warned.test_and_set()) return;
  logger().warn(
      "the loss at {} trains none of the optimizer's parameters: they are frozen or another "
      "model's, or the way to them leads through no_grad, detach, integers or NumPy",
      to_string(site));
}

double total_rate(std::span<const ParamGroup> groups) {
  double total = 0;
  for (const ParamGroup& group : groups)
    total += std::visit([](const auto& options) { return options.lr; }, group.options);
  return total;
}

// Times the scale, and weighted by this rank's share of the batch. That must come first, since
// gradients cross between ranks in a batch norm.
std::vector<std::optional<Array>> own_gradients(const Array& loss, std::span<const Array> targets,
                                                const std::optional<Array>& scale,
                                                bool retain_graph) {
  BackwardOptions options{.retain_graph = retain_graph, .scale = scale};
  const FlagScope scope;
  if (scale) flags().check_nan = false;  // an overflow is how the scale is found
  if (distributed::world_size() > 1) {
    const auto [local_count, global_count] = distributed::batch_share();
    if (local_count == 0) return std::vector<std::optional<Array>>(targets.size());
    const StepScope weighting("backward", Site());
    const double share = static_cast<double>(local_count) / static_cast<double>(global_count);
    const DType dtype = widen_half(float_type(loss.dtype()));
    options.scale = scale ? astype(*scale, dtype) * share : astype(share, dtype);
  }
  return backward(loss, targets, options);
}

Array joint_norm(std::span<const Array> arrays, double order) {
  std::optional<Array> total;
  for (const Array& array : arrays) {
    if (array.size() == 0) continue;
    const Array part = std::isinf(order) ? max(abs(array))
                       : order == 2      ? sum(square(array))
                                         : sum(pow(abs(array), order));
    total = !total ? part : std::isinf(order) ? maximum(*total, part) : *total + part;
  }
  if (!total) return zeros({}, DType::float32);
  return std::isinf(order) ? *total : pow(*total, 1 / order);
}

}  // namespace

void Optimizer::backward(const Operand& loss, bool retain_graph) {
  const Array output(loss.node());
  const SiteScope site(loss.site());
  std::vector<Array> targets;
  std::optional<Array> scale;
  {
    const StepScope scope("backward", loss.site());
    follow_groups();
    targets = parameters();
    check_has_history(output, targets);
    if (has_stepped_) zero_grad();
    if (loss_scaling.enabled ? *loss_scaling.enabled : passes_through_float16(output, targets))
      scale = current_scale().scale;
  }
  // Outside any scope, since check_nan looks only at the op that the user called.
  std::vector<std::optional<Array>> gradients = own_gradients(output, targets, scale, retain_graph);

  const StepScope scope("backward", loss.site());
  std::vector<Array> checked;  // stored ones, since what is computed twice would be stored too
  const std::optional<Array> unscale = scale.transform(reciprocal);
  for (std::optional<Array>& gradient : gradients) {
    if (!gradient) continue;
    if (scale) checked.push_back(*gradient);
    if (is_half(gradient->dtype())) gradient = astype(*gradient, DType::float32);
    if (scale) gradient = *gradient * *unscale;
  }
  if (distributed::world_size() > 1) {
    checked.clear();
    const auto [bucket, was_scaled] =
        distributed::sum_gradients(targets, gradients, scale.has_value());
    if (was_scaled) checked.push_back(bucket);
    distributed::check_same_rate(total_rate(groups_));
  }
  warn_if_none(gradients, output.node()->site);
  accumulate(gradients, checked);
}

const LossScale& Optimizer::current_scale() {
  return scale_ ? *scale_ : scale_.emplace(LossScale::initial(loss_scaling));
}

void Optimizer::accumulate(std::span<std::optional<Array>> gradients,
                           std::span<const Array> may_overflow) {
  std::vector<Array> launched;
  for (const auto& [slot, gradient] : std::views::zip(slots_, gradients)) {
    if (gradient && slot.gradient) launched.push_back(gradient.emplace(*slot.gradient + *gradient));
  }
  // Now and not at the step, since clipping would hide an infinity.
  std::optional<Array> is_finite = is_finite_;
  for (const Array& values : may_overflow) {
    const Array own = all(isfinite(values));
    is_finite = is_finite ? *is_finite & own : own;
  }
  if (is_finite) launched.push_back(*is_finite);
  sync(launched, Wait::no);
  is_finite_ = std::move(is_finite);
  for (const auto& [slot, gradient] : std::views::zip(slots_, gradients)) {
    if (gradient) slot.gradient = std::move(gradient);
  }
}

void Optimizer::zero_grad() {
  const Recording recording("zero_grad", Site());
  for (Slot& slot : slots_) slot.gradient.reset();
  is_finite_.reset();
  has_stepped_ = false;
}

std::optional<Array> Optimizer::grad(const Array& parameter) {
  const Recording recording("grad", Site());
  follow_groups();
  const auto slot = std::ranges::find_if(
      slots_, [&](const Slot& candidate) { return candidate.parameter.is_same(parameter); });
  if (slot == slots_.end()) fail<ValueError>("this array is not a parameter of the optimizer");
  return slot->gradient;
}

std::vector<Optimizer::Slot*> Optimizer::slots_with_gradients() {
  std::vector<Slot*> found;
  if (has_stepped_) return found;
  found.reserve(slots_.size());
  for (Slot& slot : slots_) {
    if (slot.gradient && !slot.parameter.node_before_stop()) found.push_back(&slot);
  }
  return found;
}

Array Optimizer::clip_grad_norm(double max_norm, double norm_type, Site site) {
  const StepScope scope("clip_grad_norm", site);
  if (!(max_norm >= 0)) fail<ValueError>("max_norm must be at least 0, got {}", max_norm);
  if (!(norm_type > 0)) fail<ValueError>("norm_type must be above 0, got {}", norm_type);
  const std::vector<Slot*> slots = slots_with_gradients();
  std::vector<Array> gradients;
  gradients.reserve(slots.size());
  for (const Slot* slot : slots) gradients.push_back(*slot->gradient);
  const Array norm = joint_norm(gradients, norm_type);
  const Array factor = minimum(max_norm / (norm + 1e-6), 1);
  sync(std::array{norm, factor}, Wait::no);
  for (Slot* slot : slots)
    slot->gradient = *slot->gradient * astype(factor, slot->gradient->dtype());
  return norm;
}

void Optimizer::clip_grad_value(double max_value, Site site) {
  const StepScope scope("clip_grad_value", site);
  if (!(max_value >= 0)) fail<ValueError>("the limit must be at least 0, got {}", max_value);
  for (Slot* slot : slots_with_gradients())
    slot->gradient = clip(*slot->gradient, -max_value, max_value);
}

std::optional<Array> Optimizer::loss_scale() const {
  return scale_.transform([](const LossScale& own) { return Array(own.scale.share_node()); });
}

}  // namespace brazen::optim
