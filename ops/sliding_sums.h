// Internal: what convolve and correlate come down to.
#pragma once

#include <cstdint>

#include "core/array.h"

namespace brazen {

// Result i of `count` is the sum of signal[start + i + j] * taps[j], over the j for which both
// exist. The two are 1-d and not empty, and have one dtype, which is no half type.
Array sliding_sums(const Array& signal, const Array& taps, std::int64_t start, std::int64_t count);

}  // namespace brazen
