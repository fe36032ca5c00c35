// Internal: the update rules, as element-wise composites.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "core/array.h"
#include "ops/optim/options.h"

namespace brazen::optim {

// How many updates a parameter has had. Under loss scaling only the device knows which steps were
// skipped, so the count is then a float64 array.
struct StepCount {
  std::int64_t on_host = 0;
  std::optional<Array> on_device{};

  std::int64_t read() const;  // which may wait
  // Whether the two are known to be equal without waiting.
  bool is_same(const StepCount& other) const {
    if (on_device && other.on_device) return on_device->is_same(*other.on_device);
    return !on_device && !other.on_device && on_host == other.on_host;
  }
};

// What a rule remembers of one parameter, such as its momentum. One that is absent counts as zeros.
using Moments = std::array<std::optional<Array>, 3>;
// As in PyTorch's checkpoints. Those that the rule never uses are empty.
std::array<std::string_view, 3> moment_names(const Options& options);

// Gives the next value of a parameter, and replaces its moments. All are float32, or all float64.
using Rule = std::function<Array(Array value, Array gradient, Moments& moments)>;

// For the parameters that share these, and then also share the rule's scalars. `count` includes
// this update.
Rule make_rule(const Options& options, const StepCount& count, DType dtype);

}  // namespace brazen::optim
