// The gradient of the weights of windows.h. Several taps at a time share each load of the output.
#pragma once

#include "kernels/cpu/products/vector/windows.h"

namespace brazen::cpu {
namespace {

// Calls body(position, live) for each vector of a run, with a constant for the whole ones.
template <class V, class Body>
BRAZEN_INLINE void for_each_vector(i64 length, Body body) {
  i64 position = 0;
  for (; position + kLanesOf<V> <= length; position += kLanesOf<V>) body(position, kLanesOf<V>);
  if (position < length) body(position, length - position);
}

// Adds the products of each tap with the output, down some runs.
template <class Item, int Taps>
BRAZEN_INLINE void add_down(Wide<Item> (&sums)[Taps], const WindowJob& job, const WindowTap* taps,
                            const Item* input, const Item* output, i64 runs, i64 live_inputs,
                            i64 live_outputs) {
  for (i64 run = 0; run < runs; ++run, input += job.input_stride, output += job.output_stride) {
    const auto gradient = read_wide(output, live_outputs);
    BRAZEN_UNROLL
    for (int tap = 0; tap < Taps; ++tap) {
      sums[tap] =
          multiply_add(sums[tap], read_wide(input + taps[tap].input, live_inputs), gradient);
    }
  }
}

// The whole job goes into one running sum.
template <class Item, int Taps>
[[gnu::noinline]] void correlate_channels_together(const WindowJob& shared, const WindowTap* taps,
                                                   double* totals) {
  using V = Wide<Item>;
  using Totals = Like<f64, V>;
  const WindowJob job = shared;  // The stores could alias the original.
  for_each_vector<V>(job.length, [&](i64 position, i64 live) __attribute__((always_inline)) {
    const Item* input = static_cast<const Item*>(job.input) + position;
    const Item* output = static_cast<const Item*>(job.output) + position;
    V sums[Taps] = {};
    for (i64 repeat = 0; repeat < job.repeats; ++repeat) {
      add_down(sums, job, taps, input + repeat * job.input_repeat_stride,
               output + repeat * job.output_repeat_stride, job.runs, live, live);
    }
    BRAZEN_UNROLL
    for (int tap = 0; tap < Taps; ++tap) {
      double* total = totals + taps[tap].weight + position;
      if constexpr (kLaneBytes<V> == 8) {
        write_up_to(total, read_up_to<V>(total, live) + sums[tap], live);
      } else {
        // A half at a time, since the compiler takes a longer vector through memory.
        const auto add = [&](Half<V> part, i64 first) __attribute__((always_inline)) {
          if (first >= live) return;
          const auto old = read_up_to<Half<Totals>>(total + first, live - first);
          write_up_to(total + first, old + __builtin_convertvector(part, Half<Totals>),
                      live - first);
        };
        const auto [low, high] = halves_of(sums[tap]);
        add(low, 0);
        add(high, kLanesOf<V> / 2);
      }
    }
  });
}

template <class Item, int Taps>
[[gnu::noinline]] void correlate_channels_in_turn(const WindowJob& job, const WindowTap* taps,
                                                  double* totals) {
  using V = Wide<Item>;
  using Lanes = Signed<V>;
  for (i64 repeat = 0; repeat < job.repeats; ++repeat, totals += job.channel_step * job.tap_count) {
    for (i64 run = 0; run < job.runs; run += kBlockSteps) {
      const Item* input = static_cast<const Item*>(job.input) + repeat * job.input_repeat_stride +
                          run * job.input_stride;
      const Item* output = static_cast<const Item*>(job.output) +
                           repeat * job.output_repeat_stride + run * job.output_stride;
      const i64 runs = smaller(kBlockSteps, job.runs - run);
      V along[Taps];
      BRAZEN_UNROLL
      for (int tap = 0; tap < Taps; ++tap) along[tap] = V{};
      for_each_vector<V>(job.length, [&](i64 position, i64 live) __attribute__((always_inline)) {
        V sums[Taps] = {};
        add_down(sums, job, taps, input + position, output + position, runs, kLanesOf<V>, live);
        // The input past the end of a run may be infinite, so multiplying it by 0 is not enough.
        const Lanes is_live = counting<Lanes>() < filled<Lanes>(static_cast<int>(live));
        BRAZEN_UNROLL
        for (int tap = 0; tap < Taps; ++tap) along[tap] += V(Lanes(sums[tap]) & is_live);
      });
      BRAZEN_UNROLL
      for (int tap = 0; tap < Taps; ++tap) totals[taps[tap].weight] += sum_of_lanes(along[tap]);
    }
  }
}

// In batches of each size in turn.
template <class Item, int Taps, int... Fewer>
void correlate_taps(const WindowJob& job, const WindowTap* taps, double* totals) {
  for (; job.taps + job.tap_count - taps >= Taps; taps += Taps) {
    (job.is_one_channel ? correlate_channels_in_turn<Item, Taps>
                        : correlate_channels_together<Item, Taps>)(job, taps, totals);
  }
  if constexpr (sizeof...(Fewer) > 0) correlate_taps<Item, Fewer...>(job, taps, totals);
}

template <class Item>
void correlate_windows(const WindowJob& job, double* totals) {
  correlate_taps<Item, 9, 6, 4, 3, 1>(job, job.taps, totals);
}

}  // namespace
}  // namespace brazen::cpu
