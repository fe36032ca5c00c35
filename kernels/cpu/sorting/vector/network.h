// Sorts short rows side by side, each in one lane, since one alone would leave most lanes idle.
#pragma once

#include <cstdint>

#include "kernels/cpu/sorting/key_routines.h"
#include "kernels/cpu/sorting/vector/highway.h"

namespace brazen::cpu {
namespace {  // Each build has its own copies.

// Batcher's merge exchange, for any length.
void for_each_comparison(int length, const auto& compare) {
  int top = 1;
  while (2 * top < length) top *= 2;
  for (int bit = top; bit > 0; bit /= 2) {
    const auto pass = [&](int distance, int wanted_bit) {
      for (int low = 0; low + distance < length; ++low) {
        if ((low & bit) == wanted_bit) compare(low, low + distance);
      }
    };
    pass(bit, 0);
    for (int span = top; span > bit; span /= 2) pass(span - bit, bit);
  }
}

template <int kLanes, class Key>
void order_lanes(Key* __restrict low, Key* __restrict high) {
#pragma GCC unroll 1  // or it is not made into vectors
  for (int lane = 0; lane < kLanes; ++lane) {
    const Key one = low[lane];
    const Key other = high[lane];
    low[lane] = one < other ? one : other;
    high[lane] = one < other ? other : one;
  }
}

template <class Key>
void sort_short_rows(Key* keys, int64_t rows, int64_t length) {
  constexpr int kLanes = 64 / sizeof(Key);
  constexpr int kMostComparisons = 191;  // at kLongestNetwork
  static_assert(KeyRoutines<Key>::kLongestNetwork == 32);
  Key columns[KeyRoutines<Key>::kLongestNetwork][kLanes];
  struct {
    Key* low;
    Key* high;
  } comparisons[kMostComparisons];
  int count = 0;
  if (rows >= kLanes) {
    for_each_comparison(
        length, [&](int low, int high) { comparisons[count++] = {columns[low], columns[high]}; });
  }
  for (; rows >= kLanes; rows -= kLanes, keys += kLanes * length) {
    for (int at = 0; at < length; ++at) {
      for (int lane = 0; lane < kLanes; ++lane) columns[at][lane] = keys[lane * length + at];
    }
    for (int step = 0; step < count; ++step) {
      order_lanes<kLanes>(comparisons[step].low, comparisons[step].high);
    }
    for (int at = 0; at < length; ++at) {
      for (int lane = 0; lane < kLanes; ++lane) keys[lane * length + at] = columns[at][lane];
    }
  }
  for (; rows > 0; --rows, keys += length) sort_keys(keys, length);
}

}  // namespace
}  // namespace brazen::cpu
