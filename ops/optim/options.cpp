#include "ops/optim/options.h"

#include <cmath>
#include <concepts>

#include "ops/recording.h"

namespace brazen::optim {
namespace {

template <class T>
concept AnyAdam = std::same_as<T, AdamOptions> || std::same_as<T, AdamWOptions>;

std::vector<Setting> settings(SGDOptions& options) {
  return {{"lr", &options.lr},
          {"momentum", &options.momentum},
          {"dampening", &options.dampening},
          {"weight_decay", &options.weight_decay},
          {"nesterov", &options.nesterov},
          {"maximize", &options.maximize}};
}

std::vector<Setting> settings(AnyAdam auto& options) {
  return {{"lr", &options.lr},           {"betas", &options.betas},
          {"eps", &options.eps},         {"weight_decay", &options.weight_decay},
          {"amsgrad", &options.amsgrad}, {"maximize", &options.maximize}};
}

std::vector<Setting> settings(RMSpropOptions& options) {
  return {{"lr", &options.lr},
          {"alpha", &options.alpha},
          {"eps", &options.eps},
          {"weight_decay", &options.weight_decay},
          {"momentum", &options.momentum},
          {"centered", &options.centered},
          {"maximize", &options.maximize}};
}

void check_not_negative(std::string_view setting, double value) {
  if (!std::isfinite(value) || value < 0)
    fail<ValueError>("{} must be finite and at least 0, got {}", setting, value);
}

void check_fraction(std::string_view setting, double value) {
  if (std::isnan(value) || value < 0 || value > 1)
    fail<ValueError>("{} must be from 0 to 1, got {}", setting, value);
}

void check_own(const SGDOptions& options) {
  check_not_negative("momentum", options.momentum);
  check_fraction("dampening", options.dampening);
  if (options.nesterov && (options.momentum == 0 || options.dampening != 0))
    fail<ValueError>("nesterov needs a momentum above 0 and no dampening");
}

void check_own(const AnyAdam auto& options) {
  check_not_negative("eps", options.eps);
  for (const double beta : options.betas) {
    if (std::isnan(beta) || beta < 0 || beta >= 1)
      fail<ValueError>("betas must be at least 0 and less than 1, got {}", beta);
  }
}

void check_own(const RMSpropOptions& options) {
  check_fraction("alpha", options.alpha);
  check_not_negative("eps", options.eps);
  check_not_negative("momentum", options.momentum);
}

}  // namespace

std::string_view name(const Options& options) {
  static constexpr std::array<std::string_view, std::variant_size_v<Options>> kNames = {
      "SGD", "Adam", "AdamW", "RMSprop"};
  return kNames[options.index()];
}

std::vector<Setting> settings_of(Options& options) {
  return std::visit([](auto& own) { return settings(own); }, options);
}

void check(const Options& options) {
  const auto check_all = [](const auto& own) {
    check_not_negative("lr", own.lr);
    check_not_negative("weight_decay", own.weight_decay);
    check_own(own);
  };
  std::visit(check_all, options);
}

}  // namespace brazen::optim
