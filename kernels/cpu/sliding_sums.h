// The direct sums of a 1-d convolution, built for each instruction set. They all give the same
// bits.
#pragma once

#include <cstdint>

#include "core/dtype.h"

namespace brazen::cpu {

// sums[i] = the sum of signal[start + i + j] * taps[j], over the j for which both exist.
struct SlidingSums {
  DType dtype;  // float32, float64 or int64, which wraps
  std::int64_t signal_length;
  std::int64_t tap_count;
  std::int64_t start;
  std::int64_t count;
  const void* signal = nullptr;
  const void* taps = nullptr;
  void* sums = nullptr;
};

void sliding_sums(const SlidingSums& job);

}  // namespace brazen::cpu
