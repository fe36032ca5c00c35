// Depthwise convolution, where no channel meets another and so there is no matrix to pack.
#pragma once

#include "kernels/cpu/products/vector/vectors.h"

namespace brazen::cpu {
namespace {

// Up to `live` items, as a register of what they accumulate in.
template <class Item>
BRAZEN_INLINE auto read_wide(const Item* items, i64 live) {
  if constexpr (__is_same(Item, i8)) {
    return resize_lanes<Words>(read_up_to<Stored<i8>>(items, live));
  } else if constexpr (__is_class(Item)) {
    return from_stored<Item>(read_up_to<Stored<Item>>(items, live));
  } else {
    return read_up_to<Register<Item>>(items, live);
  }
}

template <class Item>
using Wide = decltype(read_wide<Item>(nullptr, 0));

template <class Item, bool IsOneChannel, int Runs>
BRAZEN_INLINE void sum_runs(const WindowJob& job, i64 first_run) {
  using V = Wide<Item>;
  using Sum = Element<V>;
  const Item* input = static_cast<const Item*>(job.input) + first_run * job.input_stride;
  const auto sum_vector = [&](i64 position, i64 live) __attribute__((always_inline)) {
    const auto factor = [&](const void* values, i64 index) __attribute__((always_inline)) {
      const Sum* first = static_cast<const Sum*>(values) + index;
      return IsOneChannel ? filled<V>(*first) : read_up_to<V>(first + position, live);
    };
    V sums[Runs] = {};
    for (const WindowTap* tap = job.taps; tap != job.taps + job.tap_count; ++tap) {
      const V weights = factor(job.weights, tap->weight);
      const Item* items = input + tap->input + position;
      BRAZEN_UNROLL
      for (int run = 0; run < Runs; ++run) {
        const V values =
            read_wide(items + run * job.input_stride, IsOneChannel ? kLanesOf<V> : live);
        sums[run] = multiply_add(sums[run], values, weights);
      }
    }
    BRAZEN_UNROLL
    for (int run = 0; run < Runs; ++run) {
      if (job.bias != nullptr) sums[run] += factor(job.bias, 0);
      const i64 place = (first_run + run) * job.output_stride + position;
      // A partial store is slow, so a short run spills into those after it, which come later.
      const bool may_spill = IsOneChannel && job.output_stride == job.length &&
                             place + kLanesOf<V> <= job.runs * job.length;
      const i64 count = may_spill ? kLanesOf<V> : live;
      if constexpr (__is_class(Item)) {
        if (job.has_half_output) {
          write_up_to(static_cast<Item*>(job.output) + place, to_stored<Item>(sums[run]), count);
          continue;
        }
      }
      write_up_to(static_cast<Sum*>(job.output) + place, sums[run], count);
    }
  };
  if (job.length < kLanesOf<V>) return sum_vector(0, job.length);
  for (i64 position = 0; position < job.length; position += kLanesOf<V>) {
    sum_vector(smaller(position, job.length - kLanesOf<V>), kLanesOf<V>);
  }
}

template <class Item, bool IsOneChannel>
void sum_all_runs(const WindowJob& shared) {
  const WindowJob job = shared;  // The stores could alias the original.
  i64 run = 0;
  for (; run + 8 <= job.runs; run += 8) sum_runs<Item, IsOneChannel, 8>(job, run);
  // Computing a run twice, to the same bits, is cheaper than computing one alone.
  for (; job.runs >= 4 && run + 1 < job.runs; run += 4) {
    sum_runs<Item, IsOneChannel, 4>(job, smaller(run, job.runs - 4));
  }
  for (; run < job.runs; ++run) sum_runs<Item, IsOneChannel, 1>(job, run);
}

template <class Item>
void sum_windows(const WindowJob& job) {
  (job.is_one_channel ? sum_all_runs<Item, true> : sum_all_runs<Item, false>)(job);
}

// Calls body(position, live) for each vector of a run, with a constant for the whole ones.
template <class V, class Body>
BRAZEN_INLINE void for_each_vector(i64 length, Body body) {
  i64 position = 0;
  for (; position + kLanesOf<V> <= length; position += kLanesOf<V>) body(position, kLanesOf<V>);
  if (position < length) body(position, length - position);
}

// The products of one tap with the output, down some runs.
template <class Item>
BRAZEN_INLINE Wide<Item> sum_down(const WindowJob& job, const Item* input, const Item* output,
                                  i64 runs, i64 live) {
  const auto add = [&](Wide<Item> sum, i64 run) __attribute__((always_inline)) {
    return multiply_add(sum, read_wide(input + run * job.input_stride, live),
                        read_wide(output + run * job.output_stride, live));
  };
  Wide<Item> sums[4] = {};
  i64 run = 0;
  for (; run + 4 <= runs; run += 4) {
    BRAZEN_UNROLL
    for (int i = 0; i < 4; ++i) sums[i] = add(sums[i], run + i);
  }
  for (; run < runs; ++run) sums[0] = add(sums[0], run);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <class Item>
void correlate_windows(const WindowJob& shared, double* totals) {
  using V = Wide<Item>;
  using Totals = Like<f64, V>;
  const WindowJob job = shared;
  for (i64 run = 0; run < job.runs; run += kBlockSteps) {
    const Item* input = static_cast<const Item*>(job.input) + run * job.input_stride;
    const Item* output = static_cast<const Item*>(job.output) + run * job.output_stride;
    const i64 runs = smaller(kBlockSteps, job.runs - run);
    for (const WindowTap* tap = job.taps; tap != job.taps + job.tap_count; ++tap) {
      V along{};
      for_each_vector<V>(job.length, [&](i64 position, i64 live) __attribute__((always_inline)) {
        const V sums = sum_down(job, input + tap->input + position, output + position, runs, live);
        if (job.is_one_channel) {
          along += sums;
        } else {
          double* total = totals + tap->weight + position;
          write_up_to(
              total, read_up_to<Totals>(total, live) + __builtin_convertvector(sums, Totals), live);
        }
      });
      if (!job.is_one_channel) continue;
      for (int lane = 0; lane < kLanesOf<V>; ++lane) totals[tap->weight] += along[lane];
    }
  }
}

template <class Item>
Windows windows_of() {
  if constexpr (__is_same(Item, i8)) {
    return {sum_windows<Item>, nullptr};
  } else {
    return {sum_windows<Item>, correlate_windows<Item>};
  }
}

}  // namespace
}  // namespace brazen::cpu
