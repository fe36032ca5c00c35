// Dynamic loss scaling, which keeps small gradients from vanishing in float16. All that changes is
// in arrays, so the host never waits to learn whether a step has overflowed.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/array.h"

namespace brazen::optim {

struct LossScaleOptions {
  std::optional<bool> enabled{};  // by default, for each loss whose gradients pass through float16
  double init_scale = 0x1p15;     // the largest power of 2 that a float16 loss can pass back
  double growth_factor = 2;
  double backoff_factor = 0.5;
  std::int64_t growth_interval = 2000;  // steps in a row that do not overflow
};

// Throws ValueError for a setting that is out of range.
void check(const LossScaleOptions& options);

struct LossScale {
  static LossScale initial(const LossScaleOptions& options);
  // After a step whose gradients were all finite, or were not.
  LossScale next(const Array& is_finite, const LossScaleOptions& options) const;

  Array scale;       // float32
  Array good_steps;  // int64: since the scale last changed
};

// Whether a gradient of the loss may pass through float16 on its way to a target.
bool passes_through_float16(const Array& loss, std::span<const Array> targets);

}  // namespace brazen::optim
