// Direct convolution, for groups with too few channels to repay packing a matrix.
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

// Adds `Chain` taps. Each sum takes them in order, so chaining changes no bits.
template <int Chain, class V, int Runs, class Item, class Weight>
BRAZEN_INLINE void add_chain(V (&sums)[Runs], const WindowTap* taps, Weight weight,
                             const Item* items, i64 stride, i64 live) {
  // Otherwise the compiler hoists the loads that all chains start with, and spills sums for them.
  asm volatile("" : "+r"(items));
  V weights[Chain];
  BRAZEN_UNROLL
  for (int link = 0; link < Chain; ++link) weights[link] = weight(taps[link].weight);
  BRAZEN_UNROLL
  for (int step = 0; step < Runs + Chain - 1; ++step) {
    const V values = pinned(read_wide(items + step * stride, live));
    BRAZEN_UNROLL
    for (int link = 0; link < Chain; ++link) {
      const int run = step - link;
      if (run >= 0 && run < Runs) sums[run] = multiply_add(sums[run], values, weights[link]);
    }
  }
}

// Where one repeat of a job starts.
template <class Item>
struct WindowStart {
  const Item* input;
  const Element<Wide<Item>>* weights;
  const Element<Wide<Item>>* bias;
  i64 place;
  i64 spill_end;  // A short run may be stored as a whole vector if that ends by here.
};

template <class Item, bool IsOneChannel, int Runs, bool HasChains = (Runs > 1)>
BRAZEN_INLINE void sum_runs(const WindowJob& job, const WindowStart<Item>& start, i64 first_run) {
  using V = Wide<Item>;
  using Sum = Element<V>;
  const Item* input = start.input + first_run * job.input_stride;
  const i64 live_runs = IsOneChannel ? job.runs - first_run : Runs;
  const auto sum_vector = [&](i64 position, i64 live) __attribute__((always_inline)) {
    const auto factor = [&](const Sum* first) __attribute__((always_inline)) {
      return IsOneChannel ? filled<V>(*first) : read_up_to<V>(first + position, live);
    };
    const auto weight = [&](i64 index) __attribute__((always_inline)) {
      return factor(start.weights + index);
    };
    V sums[Runs] = {};
    for (const WindowTap* tap = job.taps; tap != job.taps + job.tap_count;) {
      const Item* items = input + tap->input + position;
      const i64 readable = IsOneChannel ? kLanesOf<V> : live;
      if (HasChains && tap->chain == kLongestChain) {
        add_chain<kLongestChain>(sums, tap, weight, items, job.input_stride, readable);
        tap += kLongestChain;
      } else if (HasChains && tap->chain == 2) {
        add_chain<2>(sums, tap, weight, items, job.input_stride, readable);
        tap += 2;
      } else {
        add_chain<1>(sums, tap++, weight, items, job.input_stride, readable);
      }
    }
    if (job.bias != nullptr) {
      const V bias = factor(start.bias);
      BRAZEN_UNROLL
      for (int run = 0; run < Runs; ++run) sums[run] += bias;
    }
    i64 place = start.place + first_run * job.output_stride + position;
    BRAZEN_UNROLL
    for (int run = 0; run < Runs; ++run, place += job.output_stride) {
      if (run >= live_runs) break;
      const i64 count = IsOneChannel && place + kLanesOf<V> <= start.spill_end ? kLanesOf<V> : live;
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

template <class Item>
void sum_channels_together(const WindowJob& shared) {
  using Sum = Element<Wide<Item>>;
  const WindowJob job = shared;  // The stores could alias the original.
  const WindowStart<Item> start{static_cast<const Item*>(job.input),
                                static_cast<const Sum*>(job.weights),
                                static_cast<const Sum*>(job.bias), 0, 0};
  i64 run = 0;
  for (; run + kRunsAtOnce <= job.runs; run += kRunsAtOnce)
    sum_runs<Item, false, kRunsAtOnce>(job, start, run);
  // Computing a run twice, to the same bits, is cheaper than computing one alone.
  for (; job.runs >= 4 && run + 1 < job.runs; run += 4) {
    sum_runs<Item, false, 4>(job, start, smaller(run, job.runs - 4));
  }
  for (; run < job.runs; ++run) sum_runs<Item, false, 1>(job, start, run);
}

// One sum at a time would wait for each multiply-add, so the vectors of a lone run act as runs.
template <class Item>
[[gnu::noinline]] void sum_lone_run(const WindowJob& shared, WindowStart<Item> start, i64 run) {
  constexpr int kWidth = kLanesOf<Wide<Item>>;
  WindowJob job = shared;
  start.input += run * job.input_stride;
  start.place += run * job.output_stride;
  if (job.length >= 2 * kWidth) {
    job.runs = job.length / kWidth;
    job.length = job.input_stride = job.output_stride = kWidth;
    for (i64 first = 0; first < job.runs; first += kRunsAtOnce) {
      sum_runs<Item, true, kRunsAtOnce, false>(job, start, first);
    }
    if (shared.length % kWidth == 0) return;
    start.input += shared.length - kWidth;
    start.place += shared.length - kWidth;
  }
  sum_runs<Item, true, 1>(job, start, 0);
}

template <class Item>
void sum_channels_in_turn(const WindowJob& shared) {
  using Sum = Element<Wide<Item>>;
  const WindowJob job = shared;
  // A partial store is slow, so a short run spills into those after it, which come later.
  const i64 dense_items = job.output_stride == job.length ? job.runs * job.length : 0;
  const bool is_all_dense = job.output_repeat_stride == dense_items;
  for (i64 repeat = 0; repeat < job.repeats; ++repeat) {
    const i64 channel = repeat * job.channel_step;
    const i64 place = repeat * job.output_repeat_stride;
    const WindowStart<Item> start{
        static_cast<const Item*>(job.input) + repeat * job.input_repeat_stride,
        static_cast<const Sum*>(job.weights) + channel * job.tap_count,
        static_cast<const Sum*>(job.bias) + (job.bias != nullptr ? channel : 0), place,
        is_all_dense ? job.repeats * dense_items : place + dense_items};
    i64 run = 0;
    for (; run + kRunsAtOnce <= job.runs + kMostSpareRuns; run += kRunsAtOnce)
      sum_runs<Item, true, kRunsAtOnce>(job, start, run);
    if (run + 1 < job.runs) {
      sum_runs<Item, true, 4>(job, start, run);
    } else if (run < job.runs) {
      sum_lone_run(shared, start, run);
    }
  }
}

template <class Item>
void sum_windows(const WindowJob& job) {
  (job.is_one_channel ? sum_channels_in_turn<Item> : sum_channels_together<Item>)(job);
}

}  // namespace
}  // namespace brazen::cpu
