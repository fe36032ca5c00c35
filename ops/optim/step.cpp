// One update of an optimizer's parameters.
#include <algorithm>
#include <ranges>

#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/optim/optimizer.h"
#include "ops/optim/step_scope.h"
#include "ops/promotion.h"
#include "ops/writing.h"

namespace brazen::optim {

// Records what a step makes of each slot, and changes none of them.
class Optimizer::Update {
 public:
  // If `is_finite` is false, the step leaves everything as it is.
  Update(const std::vector<ParamGroup>& groups, std::optional<Array> is_finite)
      : groups_(groups), is_finite_(std::move(is_finite)) {}

  // The slot after the step, with the next value in place of the parameter.
  Slot next(const Slot& slot) {
    Slot result = slot;
    const DType own_type = slot.parameter.dtype();
    const DType dtype = widen_half(own_type);
    const auto convert = [&](Array& array) {
      if (array.dtype() != dtype) array = astype(array, dtype);
    };
    for (std::optional<Array>& moment : result.moments) {
      if (moment) convert(*moment);
    }
    convert(*result.gradient);

    const Array value = is_half(own_type) ? precise_value(slot) : slot.parameter;
    result.steps = next_count(slot.steps);
    const Rule& rule = rule_for(slot.group, result.steps, dtype);
    result.parameter = rule(value, *result.gradient, result.moments);
    if (is_finite_) keep_if_skipped(result, slot, value);
    result.master = is_half(own_type) ? std::optional(result.parameter) : std::nullopt;
    return result;
  }

 private:
  struct SharedRule {
    std::size_t group;
    StepCount count;
    DType dtype;
    Rule rule;
  };

  // Where the program has written the parameter, the master no longer rounds to it.
  static Array precise_value(const Slot& slot) {
    Array wide = astype(slot.parameter, DType::float32);
    if (!slot.master) return wide;
    return where(astype(*slot.master, slot.parameter.dtype()) == slot.parameter, *slot.master,
                 wide);
  }

  void keep_if_skipped(Slot& result, const Slot& before, const Array& value) const {
    result.parameter = where(*is_finite_, result.parameter, value);
    for (const auto& [moment, old] : std::views::zip(result.moments, before.moments)) {
      if (!moment || (old && moment->is_same(*old))) continue;
      moment = old ? where(*is_finite_, *moment, *old) : where(*is_finite_, *moment, 0);
    }
  }

  // Parameters that have always been updated together share one array for their count.
  StepCount next_count(const StepCount& count) {
    if (!is_finite_) return {count.read() + 1};
    for (const auto& [before, after] : counts_) {
      if (before.is_same(count)) return after;
    }
    const Array taken = astype(*is_finite_, DType::float64);
    const Array next = count.on_device ? taken + *count.on_device : taken + count.on_host;
    return counts_.emplace_back(count, StepCount{.on_device = next}).second;
  }

  const Rule& rule_for(std::size_t group, const StepCount& count, DType dtype) {
    for (const SharedRule& shared : std::views::reverse(rules_)) {
      if (shared.group == group && shared.dtype == dtype && shared.count.is_same(count))
        return shared.rule;
    }
    rules_.push_back({group, count, dtype, make_rule(groups_[group].options, count, dtype)});
    return rules_.back().rule;
  }

  const std::vector<ParamGroup>& groups_;
  std::optional<Array> is_finite_;
  std::vector<std::pair<StepCount, StepCount>> counts_;
  std::vector<SharedRule> rules_;
};

void Optimizer::step(Site site) {
  const StepScope scope("step", site);
  follow_groups();
  if (max_grad_value) clip_grad_value(*max_grad_value);
  if (max_grad_norm) clip_grad_norm(*max_grad_norm);
  const std::vector<Slot*> slots = slots_with_gradients();
  std::vector<Array> launched;
  {
    // Nothing in here may outlive the block: an old value that is still held cannot be overwritten.
    Update update(groups_, is_finite_);
    std::vector<Slot> results;
    results.reserve(slots.size());
    for (const Slot* slot : slots) results.push_back(update.next(*slot));
    for (const auto& [slot, result] : std::views::zip(slots, results)) {
      write_result(scope.recording(), slot->parameter,
                   std::exchange(result.parameter, slot->parameter));
      *slot = std::move(result);
    }
  }
  has_stepped_ = true;
  if (const std::optional<Array> is_finite = std::exchange(is_finite_, std::nullopt)) {
    scale_ = current_scale().next(*is_finite, loss_scaling);
    launched = {scale_->scale, scale_->good_steps};
  }
  for (const Slot* slot : slots) {
    launched.push_back(slot->parameter);
    if (slot->master) launched.push_back(*slot->master);
    if (slot->steps.on_device) launched.push_back(*slot->steps.on_device);
    for (const std::optional<Array>& moment : slot->moments) {
      if (moment) launched.push_back(*moment);
    }
  }
  sync(launched, Wait::no);
}

}  // namespace brazen::optim
