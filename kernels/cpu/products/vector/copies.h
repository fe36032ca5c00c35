// Copies the many short runs that a convolution gathers, for which a call to memcpy is too slow.
#pragma once

#include "kernels/cpu/products/vector/vectors.h"

namespace brazen::cpu {
namespace {

// With the widest vectors that fit a run. The last one steps back to overlap the one before it.
template <class Item, int Step, int Size = kLanesOf<Register<Item>>>
void copy_with_vectors(const Runs runs) {
  if constexpr (Size > 1) {
    if (runs.length < Size) return copy_with_vectors<Item, Step, Size / 2>(runs);
  }
  using V = Vector<Item, Size>;
  for (i64 run = 0; run < runs.count; ++run) {
    const auto* from = at_byte<Item>(runs.from, run * runs.from_stride);
    auto* to = at_byte<Item>(runs.to, run * runs.to_stride);
    const auto copy = [&](i64 item) {
      V values = read<V>(from + Step * item);
      if constexpr (Step == 2 && Size > 1) {
        // The second read starts one item early, so that it ends with the last one wanted.
        values = every_other(values, read<V>(from + 2 * item + Size - 1));
      }
      write(to + item, values);
    };
    for (i64 item = 0; item < runs.length - Size; item += Size) copy(item);
    copy(runs.length - Size);
  }
}

template <class Item>
void copy_every(const Runs& runs, i64 step) {
  if (step == 1) return copy_with_vectors<Item, 1>(runs);
  if (step == 2) return copy_with_vectors<Item, 2>(runs);
  const Runs own = runs;  // The stores could alias the original.
  for (i64 run = 0; run < own.count; ++run) {
    const auto* from = at_byte<Item>(own.from, run * own.from_stride);
    auto* to = at_byte<Item>(own.to, run * own.to_stride);
    for (i64 item = 0; item < own.length; ++item) to[item] = from[item * step];
  }
}

template <class Item, int Size = kLanesOf<Register<Item>>>
void split_pairs(const Runs& shared, i64 distance) {
  if constexpr (Size > 1) {
    if (shared.length < Size) return split_pairs<Item, Size / 2>(shared, distance);
  }
  using V = Vector<Item, Size>;
  const Runs runs = shared;
  for (i64 run = 0; run < runs.count; ++run) {
    const auto* from = at_byte<Item>(runs.from, run * runs.from_stride);
    auto* to = at_byte<Item>(runs.to, run * runs.to_stride);
    const auto split = [&](i64 item) {
      V even = read<V>(from + 2 * item);
      V odd = read<V>(from + 2 * item + Size);
      if constexpr (Size > 1) {
        const V first = even;
        even = every_other<0, 0>(first, odd);
        odd = every_other<1, 1>(first, odd);
      }
      write(to + item, even);
      write(at_byte<Item>(to + item, distance), odd);
    };
    for (i64 item = 0; item < runs.length - Size; item += Size) split(item);
    split(runs.length - Size);
  }
}

}  // namespace
}  // namespace brazen::cpu
