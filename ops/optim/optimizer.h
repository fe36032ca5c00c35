// Optimizers, with PyTorch's update rules. See docs/optimizers.md.
//
//   optim::Adam optimizer({weight, bias}, {.lr = 1e-2});
//   optimizer.step(loss);
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/operand.h"
#include "ops/optim/loss_scale.h"
#include "ops/optim/options.h"
#include "ops/optim/rules.h"

namespace brazen::optim {

struct ParamGroup {
  std::vector<Array> params;  // one that is listed twice counts once
  Options options;
};

// A parameter that is stopped or not a float is frozen. So is one that has no gradient, for that
// step: neither momentum nor weight decay moves it.
class Optimizer {
 public:
  // These two may be changed at any time, as may the groups.
  std::optional<double> max_grad_norm;   // each step clips the gradients' joint 2-norm to this
  std::optional<double> max_grad_value;  // and before that, each of their elements to this
  LossScaleOptions loss_scaling;

  // All groups must have one kind of options, and no parameter may be in two.
  void add_param_group(ParamGroup group);
  std::vector<ParamGroup>& param_groups() { return groups_; }
  // Of every group.
  void set_lr(double lr);

  // Adds the gradients of the sum of `loss` to those since the last step. It evaluates the loss
  // too, and unless `retain_graph` ends its history. If it throws, nothing has been added.
  void backward(const Operand& loss, bool retain_graph = false);
  // Updates the parameters by those gradients, and does not wait for a GPU.
  void step(Site site = Site::here());
  void step(const Operand& loss, bool retain_graph = false) {
    backward(loss, retain_graph);
    step(loss.site());
  }
  void zero_grad();

  // The gradient so far, or else the one that the last step used: never scaled, and float32 for a
  // half type. A write to it changes the next step. Throws ValueError for another's parameter.
  std::optional<Array> grad(const Array& parameter);
  // Scales the gradients down to this joint norm, and gives the norm that they had.
  Array clip_grad_norm(double max_norm, double norm_type = 2, Site site = Site::here());
  void clip_grad_value(double max_value, Site site = Site::here());
  // What the next loss is multiplied by, once loss scaling has been used.
  std::optional<Array> loss_scale() const;

  // A snapshot of all that a resumed run needs of the optimizer.
  std::map<std::string, Array> state_dict();
  // Throws ValueError, naming the `source` and the key, before it changes anything.
  void load_state_dict(const std::map<std::string, Array>& state, std::string_view source = {});

 private:
  struct Slot {
    Array parameter;
    std::size_t group = 0;
    StepCount steps{};
    Moments moments{};
    std::optional<Array> master{};  // the float32 value of a half parameter
    std::optional<Array> gradient{};
  };
  class Update;
  class StateReader;

  // Makes the slots follow the groups, and checks all settings.
  void follow_groups();
  void rebuild_slots();
  std::vector<Array> parameters() const;
  // Those that the next step would update.
  std::vector<Slot*> slots_with_gradients();
  const LossScale& current_scale();
  void accumulate(std::span<std::optional<Array>> gradients, std::span<const Array> may_overflow);

  std::vector<ParamGroup> groups_;
  std::vector<Slot> slots_;
  std::vector<std::vector<Array>> listed_;  // the groups' parameters when the slots were made
  bool has_stepped_ = false;                // since the gradients were computed
  std::optional<Array> is_finite_;          // of the gradients, if any of them was scaled
  std::optional<LossScale> scale_;
};

template <class Settings>
class OptimizerOf : public Optimizer {
 public:
  explicit OptimizerOf(std::vector<Array> params, const Settings& options = {}) {
    add_param_group(std::move(params), options);
  }
  void add_param_group(std::vector<Array> params, const Settings& options) {
    Optimizer::add_param_group({std::move(params), options});
  }
  Settings& options(std::size_t group = 0) {
    return std::get<Settings>(param_groups().at(group).options);
  }
};

using SGD = OptimizerOf<SGDOptions>;
using Adam = OptimizerOf<AdamOptions>;
using AdamW = OptimizerOf<AdamWOptions>;
using RMSprop = OptimizerOf<RMSpropOptions>;

}  // namespace brazen::optim
