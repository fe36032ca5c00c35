// The settings of each optimizer, with PyTorch's names, defaults and meanings.
#pragma once

#include <array>
#include <string_view>
#include <variant>
#include <vector>

namespace brazen::optim {

struct SGDOptions {
  double lr = 1e-3;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;
  bool maximize = false;
};

struct AdamOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;  // joins the gradient
  bool amsgrad = false;
  bool maximize = false;
};

struct AdamWOptions {
  double lr = 1e-3;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 1e-2;  // shrinks the parameter itself
  bool amsgrad = false;
  bool maximize = false;
};

struct RMSpropOptions {
  double lr = 1e-2;
  double alpha = 0.99;
  double eps = 1e-8;
  double weight_decay = 0;
  double momentum = 0;
  bool centered = false;
  bool maximize = false;
};

using Options = std::variant<SGDOptions, AdamOptions, AdamWOptions, RMSpropOptions>;

// Such as "Adam".
std::string_view name(const Options& options);

// One field of the options, for what handles them all alike.
struct Setting {
  const char* name;
  std::variant<double*, bool*, std::array<double, 2>*> value;
};
std::vector<Setting> settings_of(Options& options);

// Throws ValueError for a setting that is out of range.
void check(const Options& options);

}  // namespace brazen::optim
