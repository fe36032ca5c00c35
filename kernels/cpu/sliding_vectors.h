// The loops of sliding_sums.h, with a result in each lane. They have internal linkage, since they
// are included by files that are built for different instruction sets.
#pragma once

#include <type_traits>

#include "kernels/cpu/sliding_sums.h"
#include "kernels/cpu/transpose_registers.h"

namespace brazen::cpu {

// For the results from `begin` to `end`.
using SlidingFunction = void(const SlidingSums& job, int64_t begin, int64_t end);
SlidingFunction* sliding_sums_avx2();
SlidingFunction* sliding_sums_avx512();

namespace {

// Terms are added in runs, those in segments, and then the segments.
constexpr int64_t kRunTaps = 64;
constexpr int64_t kSegmentTaps = kRunTaps * kRunTaps;

template <class T, int kLanes>
struct SlidingBlock {
  static constexpr int kVectors = 4;
  static constexpr int kResults = kVectors * kLanes;
  using Values = Line<T, kLanes>;
  using Masks = Line<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>, kLanes>;
  using Mask = std::remove_cvref_t<decltype(Masks::elements[0])>;

  Values::Elements sums[kVectors] = {};

  void add(const SlidingBlock& other) {
#pragma GCC unroll 4
    for (int vector = 0; vector < kVectors; ++vector) sums[vector] += other.sums[vector];
  }

  // term(place, tap) gives a vector of products.
  void add_run(const T* taps, int64_t count, const auto& term) {
    SlidingBlock run;
    for (int64_t tap = 0; tap < count; ++tap) {
#pragma GCC unroll 4
      for (int vector = 0; vector < kVectors; ++vector)
        run.sums[vector] += term(tap + vector * kLanes, taps[tap]);
    }
    add(run);
  }

  // Past either end, the products are masked: a zero would make NaN of a tap that is not finite.
  void add_run(const SlidingSums& job, int64_t first, const T* taps, int64_t count) {
    const T* signal = static_cast<const T*>(job.signal);
    const int64_t reach = kResults + count - 1;
    if (first + reach <= 0 || first >= job.signal_length) return;
    const auto product = [](const T* address, T tap) {
      Values values;
      values.load(address);
      return values.elements * tap;
    };
    if (first >= 0 && first + reach <= job.signal_length) {
      return add_run(taps, count,
                     [&](int64_t place, T tap) { return product(signal + first + place, tap); });
    }
    T window[kResults + kRunTaps];
    Mask is_inside[kResults + kRunTaps];
    for (int64_t place = 0; place < reach; ++place) {
      is_inside[place] = first + place >= 0 && first + place < job.signal_length;
      window[place] = is_inside[place] != 0 ? signal[first + place] : 0;
    }
    add_run(taps, count, [&](int64_t place, T tap) {
      Masks masks;
      masks.load(is_inside + place);
      return masks.elements != 0 ? product(window + place, tap) : typename Values::Elements{};
    });
  }

  static void slide(const SlidingSums& job, int64_t begin, int64_t end) {
    const T* taps = static_cast<const T*>(job.taps);
    for (int64_t result = begin; result < end; result += kResults) {
      SlidingBlock total;
      for (int64_t tap = 0; tap < job.tap_count;) {
        SlidingBlock segment;
        for (const int64_t last = smaller(tap + kSegmentTaps, job.tap_count); tap < last;
             tap += kRunTaps) {
          segment.add_run(job, job.start + result + tap, taps + tap, smaller(kRunTaps, last - tap));
        }
        total.add(segment);
      }
      T* sums = static_cast<T*>(job.sums) + result;
      if (end - result >= kResults) {
        __builtin_memcpy(sums, total.sums, sizeof(total.sums));
      } else {
        __builtin_memcpy(sums, total.sums, (end - result) * sizeof(T));
      }
    }
  }
};

template <int kBytes>
void slide_with_vectors(const SlidingSums& job, int64_t begin, int64_t end) {
  if (job.dtype == DType::float32) return SlidingBlock<float, kBytes / 4>::slide(job, begin, end);
  if (job.dtype == DType::float64) return SlidingBlock<double, kBytes / 8>::slide(job, begin, end);
  SlidingBlock<uint64_t, kBytes / 8>::slide(job, begin, end);
}

}  // namespace
}  // namespace brazen::cpu
