// Internal: checks the edges of bins at the call.
#pragma once

#include <cstdint>

#include "core/array.h"

namespace brazen {

enum class Trend : std::uint8_t { rising, falling, neither };

// Equal neighbours suit both, and NaN is the largest value. It evaluates the edges, and throws
// unless they are real and have one axis.
Trend trend_of(const Array& edges);

}  // namespace brazen
