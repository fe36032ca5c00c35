// An optimizer's state as named arrays. docs/optimizers.md lists the keys.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "ops/gradients.h"
#include "ops/host.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/optim/optimizer.h"
#include "ops/optim/step_scope.h"
#include "ops/promotion.h"

namespace brazen::optim {
namespace {

using State = std::map<std::string, Array>;
using Pair = std::array<double, 2>;

std::string group_key(std::size_t group, std::string_view setting) {
  return fmt::format("param_groups.{}.{}", group, setting);
}

std::string slot_key(std::size_t slot, std::string_view part) {
  return fmt::format("state.{}.{}", slot, part);
}

template <Number T>
Array to_array(T value) {
  return from_bytes(std::as_bytes(std::span(&value, 1)), dtype_of<T>, {});
}
Array to_array(const Pair& values) { return asarray(values); }

// Its UTF-8 bytes.
Array to_array(std::string_view text) {
  return from_bytes(std::as_bytes(std::span(text)), DType::uint8, {std::ssize(text)});
}

}  // namespace

// Takes each entry out of a state, and refuses one that is missing, wrong or left over.
class Optimizer::StateReader {
 public:
  StateReader(State state, std::string_view source) : left_(std::move(state)), source_(source) {}

  [[noreturn]] void refuse(std::string_view key, std::string_view problem) const {
    fail<ValueError>("'{}'{}{} {}", key, source_.empty() ? "" : " in ", source_, problem);
  }

  // It is detached, so that a later write to either side leaves the other alone.
  std::optional<Array> take_if_present(const std::string& key, const Shape& shape, DType dtype) {
    const auto entry = left_.extract(key);
    if (!entry) return std::nullopt;
    const Array& found = entry.mapped();
    if (found.shape() != shape || found.dtype() != dtype) {
      refuse(key, fmt::format("is {} of shape {}, but the optimizer needs {} of shape {}",
                              name(found.dtype()), to_string(found.shape()), name(dtype),
                              to_string(shape)));
    }
    return detach(found);
  }

  Array take(const std::string& key, const Shape& shape, DType dtype) {
    if (std::optional<Array> found = take_if_present(key, shape, dtype)) return *found;
    refuse(key, "is missing");
  }

  template <Number T>
  void read(const std::string& key, T& value) {
    value = item<T>(take(key, {}, dtype_of<T>));
  }
  void read(const std::string& key, Pair& values) {
    std::ranges::copy(to_vector<double>(take(key, {2}, DType::float64)), values.begin());
  }

  std::optional<double> limit(const std::string& key) {
    const auto value = take_if_present(key, {}, DType::float64).transform(item_of);
    if (value && !(*value >= 0)) refuse(key, fmt::format("is {}, but must be at least 0", *value));
    return value;
  }

  void check_kind(std::string_view kind) {
    const auto entry = left_.find("optimizer");
    const Shape length{entry != left_.end() ? entry->second.size() : 0};
    const auto bytes = to_vector<std::uint8_t>(take("optimizer", length, DType::uint8));
    if (const std::string saved(bytes.begin(), bytes.end()); saved != kind)
      refuse("optimizer", fmt::format("is {:?}, but this one is {:?}", saved, kind));
  }

  void read_group(std::size_t number, Options& options, std::int64_t size) {
    std::int64_t saved_size = 0;
    read(group_key(number, "size"), saved_size);
    if (saved_size != size) {
      refuse(group_key(number, "size"),
             fmt::format("is {}, but that group has {} parameters", saved_size, size));
    }
    for (const Setting& setting : settings_of(options))
      std::visit([&](auto* value) { read(group_key(number, setting.name), *value); },
                 setting.value);
    try {
      check(options);
    } catch (const ValueError& error) {
      refuse(group_key(number, "*"), fmt::format("has a bad setting ({})", error.what()));
    }
  }

  void read_slot(std::size_t number, Slot& slot, const Options& options) {
    slot.steps = {};
    read(slot_key(number, "step"), slot.steps.on_host);
    if (slot.steps.on_host < 0) refuse(slot_key(number, "step"), "is negative");
    const auto part = [&](std::string_view part_name) {
      return take_if_present(slot_key(number, part_name), slot.parameter.shape(),
                             widen_half(slot.parameter.dtype()));
    };
    std::uint8_t present = 0;
    read(slot_key(number, "parts"), present);
    for (const auto [bit, entry] : std::views::enumerate(parts_of(slot, options))) {
      const auto& [part_name, array] = entry;
      const bool is_saved = ((present >> bit) & 1) != 0;
      *array = is_saved ? part(part_name) : std::nullopt;
      if (is_saved && !*array) refuse(slot_key(number, part_name), "is missing");
    }
  }

  std::optional<LossScale> loss_scale() {
    const auto scale = take_if_present("loss_scale.scale", {}, DType::float32);
    if (!scale && !left_.contains("loss_scale.good_steps")) return std::nullopt;
    if (!scale) refuse("loss_scale.scale", "is missing");
    if (!std::isnormal(item<float>(*scale)) || item<float>(*scale) < 0)
      refuse("loss_scale.scale", "must be finite and above 0");
    return LossScale{*scale, take("loss_scale.good_steps", {}, DType::int64)};
  }

  void check_nothing_left() const {
    if (!left_.empty()) refuse(left_.begin()->first, "is no part of this optimizer");
  }

  // The arrays of a slot that have its parameter's shape.
  static std::array<std::pair<std::string_view, std::optional<Array>*>, 5> parts_of(
      Slot& slot, const Options& options) {
    const auto names = moment_names(options);
    auto& [first, second, third] = slot.moments;
    return {{{names[0], &first},
             {names[1], &second},
             {names[2], &third},
             {"master", &slot.master},
             {"grad", &slot.gradient}}};
  }

 private:
  static double item_of(const Array& array) { return item<double>(array); }

  State left_;
  std::string_view source_;
};

State Optimizer::state_dict() {
  const StepScope scope("state_dict", Site());
  follow_groups();
  if (groups_.empty()) fail<ValueError>("the optimizer has no parameters");
  State state;
  state.emplace("optimizer", to_array(name(groups_[0].options)));
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    state.emplace(group_key(group, "size"),
                  to_array<std::int64_t>(std::ranges::count(slots_, group, &Slot::group)));
    for (const Setting& setting : settings_of(groups_[group].options)) {
      state.emplace(group_key(group, setting.name),
                    std::visit([](const auto* value) { return to_array(*value); }, setting.value));
    }
  }
  for (std::size_t number = 0; number < slots_.size(); ++number) {
    Slot slot = slots_[number];
    if (has_stepped_) slot.gradient.reset();
    state.emplace(slot_key(number, "step"), to_array(slot.steps.read()));
    // A bit for each part that there is, so that a lost one is not taken for one not yet made.
    std::uint8_t present = 0;
    for (const auto [bit, entry] :
         std::views::enumerate(StateReader::parts_of(slot, groups_[0].options))) {
      const auto& [part_name, array] = entry;
      if (!*array) continue;
      present |= 1U << bit;
      state.emplace(slot_key(number, part_name), detach(**array));
    }
    state.emplace(slot_key(number, "parts"), to_array(present));
  }
  if (max_grad_norm) state.emplace("max_grad_norm", to_array(*max_grad_norm));
  if (max_grad_value) state.emplace("max_grad_value", to_array(*max_grad_value));
  if (scale_) {
    state.emplace("loss_scale.scale", detach(scale_->scale));
    state.emplace("loss_scale.good_steps", detach(scale_->good_steps));
  }
  if (is_finite_) state.emplace("loss_scale.is_finite", detach(*is_finite_));
  return state;
}

void Optimizer::load_state_dict(const State& state, std::string_view source) {
  const StepScope scope("load_state_dict", Site());
  follow_groups();
  if (groups_.empty()) fail<ValueError>("the optimizer has no parameters");
  StateReader reader(state, source);
  reader.check_kind(name(groups_[0].options));
  Optimizer next = *this;
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    reader.read_group(group, next.groups_[group].options,
                      std::ranges::count(slots_, group, &Slot::group));
  }
  for (std::size_t number = 0; number < slots_.size(); ++number)
    reader.read_slot(number, next.slots_[number], groups_[0].options);
  // A run that was saved without a limit may go on with one.
  if (const auto limit = reader.limit("max_grad_norm")) next.max_grad_norm = limit;
  if (const auto limit = reader.limit("max_grad_value")) next.max_grad_value = limit;
  next.scale_ = reader.loss_scale();
  next.is_finite_ = reader.take_if_present("loss_scale.is_finite", {}, DType::boolean);
  reader.check_nothing_left();
  next.has_stepped_ = false;
  *this = std::move(next);
}

}  // namespace brazen::optim
