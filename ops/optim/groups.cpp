// Which parameters an optimizer has, and with which settings.
#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "ops/distributed/training.h"
#include "ops/optim/optimizer.h"
#include "ops/recording.h"

namespace brazen::optim {
namespace {

// Finds an array among others. Distinct arrays seldom share a node, so that serves as the hash.
class Positions {
 public:
  void add(const Array& array) {
    positions_.emplace(array.node(), std::pair(array, positions_.size()));
  }
  std::optional<std::size_t> find(const Array& array) const {
    const auto [first, last] = positions_.equal_range(array.node());
    for (const auto& [known, position] : std::ranges::subrange(first, last) | std::views::values) {
      if (known.is_same(array)) return position;
    }
    return std::nullopt;
  }

 private:
  std::unordered_multimap<const Node*, std::pair<Array, std::size_t>> positions_;
};

bool lists_same(const ParamGroup& group, const std::vector<Array>& listed) {
  return std::ranges::equal(group.params, listed, &Array::is_same);
}

}  // namespace

void Optimizer::add_param_group(ParamGroup group) {
  const Recording recording(name(group.options), Site());
  groups_.push_back(std::move(group));
  try {
    follow_groups();
    if (distributed::world_size() > 1) distributed::start_from_first_rank(groups_.back().params);
  } catch (...) {
    groups_.pop_back();
    throw;
  }
}

void Optimizer::set_lr(double lr) {
  for (ParamGroup& group : groups_) std::visit([&](auto& own) { own.lr = lr; }, group.options);
}

void Optimizer::follow_groups() {
  for (const ParamGroup& group : groups_) {
    if (group.options.index() != groups_[0].options.index()) {
      fail<TypeError>("a group has options for {}, but the first has them for {}",
                      name(group.options), name(groups_[0].options));
    }
    check(group.options);
  }
  check(loss_scaling);
  for (const std::optional<double>& limit : {max_grad_norm, max_grad_value}) {
    if (limit && !(*limit >= 0))
      fail<ValueError>("max_grad_norm and max_grad_value must be at least 0, got {}", *limit);
  }
  if (!std::ranges::equal(groups_, listed_, lists_same)) rebuild_slots();
}

void Optimizer::rebuild_slots() {
  Positions before;
  for (const Slot& slot : slots_) before.add(slot.parameter);
  Positions now;
  std::vector<Slot> slots;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    for (const auto [number, parameter] : std::views::enumerate(groups_[group].params)) {
      if (is_complex(parameter.dtype())) {
        fail<TypeError>("parameter {} of group {} is complex; train its two parts as real arrays",
                        number, group);
      }
      if (const auto earlier = now.find(parameter)) {
        if (slots[*earlier].group == group) continue;
        fail<ValueError>("parameter {} of group {} is also in group {}; list it in only one",
                         number, group, slots[*earlier].group);
      }
      now.add(parameter);
      const auto known = before.find(parameter);
      slots.push_back(known ? slots_[*known] : Slot{parameter});
      slots.back().group = group;
    }
  }
  listed_ = groups_ | std::views::transform(&ParamGroup::params) | std::ranges::to<std::vector>();
  slots_ = std::move(slots);
}

std::vector<Array> Optimizer::parameters() const {
  return slots_ | std::views::transform(&Slot::parameter) | std::ranges::to<std::vector>();
}

}  // namespace brazen::optim
