#include "ops/optim/loss_scale.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <queue>

#include "core/history.h"
#include "ops/host.h"
#include "ops/operators.h"
#include "ops/recording.h"

namespace brazen::optim {
namespace {

// A long run of NaNs or of zeros must leave a scale from which it can come back.
constexpr double kSmallestScale = 0x1p-14;
constexpr double kLargestScale = 0x1p64;

template <class T>
Array stored(T value) {
  return from_bytes(std::as_bytes(std::span(&value, 1)), dtype_of<T>, {});
}

}  // namespace

void check(const LossScaleOptions& options) {
  const auto require = [](bool holds, std::string_view rule, double value) {
    if (!holds) fail<ValueError>("{}, got {}", rule, value);
  };
  require(options.init_scale >= kSmallestScale && options.init_scale <= kLargestScale,
          "init_scale must be from 2**-14 to 2**64", options.init_scale);
  require(options.growth_factor >= 1, "growth_factor must be at least 1", options.growth_factor);
  require(options.backoff_factor > 0 && options.backoff_factor <= 1,
          "backoff_factor must be above 0 and at most 1", options.backoff_factor);
  require(options.growth_interval >= 1, "growth_interval must be at least 1",
          static_cast<double>(options.growth_interval));
}

LossScale LossScale::initial(const LossScaleOptions& options) {
  return {stored(static_cast<float>(options.init_scale)), stored(std::int64_t{0})};
}

LossScale LossScale::next(const Array& is_finite, const LossScaleOptions& options) const {
  const Array steps = where(is_finite, good_steps + 1, 0);
  const Array grows = steps >= options.growth_interval;
  const Array changed = where(is_finite, where(grows, scale * options.growth_factor, scale),
                              scale * options.backoff_factor);
  return {clip(changed, kSmallestScale, kLargestScale), where(grows, 0, steps)};
}

bool passes_through_float16(const Array& loss, std::span<const Array> targets) {
  std::uint64_t oldest = std::numeric_limits<std::uint64_t>::max();
  for (const Array& target : targets) {
    if (!is_float(target.dtype()) || target.node_before_stop()) continue;
    if (target.dtype() == DType::float16) return true;
    oldest = std::min(oldest, target.node()->birth);
  }
  // Taken newest first, the mentions of a node are adjacent, so no set of visited nodes is needed.
  std::priority_queue<std::pair<std::uint64_t, const Node*>> ahead;
  const NodeRef root = loss.share_node();
  ahead.emplace(root->birth, root.get());
  const std::lock_guard guard(history_lock());
  for (const Node* previous = nullptr; !ahead.empty();) {
    const Node* node = ahead.top().second;
    ahead.pop();
    if (std::exchange(previous, node) == node || !node->passes_gradient()) continue;
    for (const Node* operand : node->history()) {
      if (operand->birth < oldest) continue;
      if (node->dtype == DType::float16) return true;
      ahead.emplace(operand->birth, operand);
    }
  }
  return false;
}

}  // namespace brazen::optim
