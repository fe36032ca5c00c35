// The loops over keys that are built for each instruction set.
#pragma once

#include <cstdint>

#include "kernels/sort_layout.h"

namespace brazen::cpu {

template <class Key>
struct KeySummary {
  Key lowest;
  Key highest;
  bool is_lossy;  // whether there is a -0 or a NaN that its key would not give back
};

// Key is int32_t or int64_t.
template <class Key>
struct KeyRoutines {
  static constexpr int64_t kShortestPartition = 256;
  static constexpr int64_t kLongestNetwork = 32;

  KeySummary<Key> (*encode)(Key* keys, const void* values, int64_t count, const KeyCoding& coding);
  // In place. Each element's bits are the low ones of its Key.
  void (*decode)(Key* keys, int64_t count, const KeyCoding& coding);
  void (*sort)(Key* keys, int64_t count);
  // Each of several rows, which are no longer than kLongestNetwork.
  void (*sort_short_rows)(Key* keys, int64_t rows, int64_t length);
  // Moves the keys that are at most `pivot` to the front, and counts them.
  int64_t (*partition)(Key* keys, int64_t count, Key pivot);
  // As Sorting::search. There is at least one sorted key.
  void (*search)(int64_t* result, const Key* sorted, int64_t length, const Key* queries,
                 int64_t count, const KeySummary<Key>& of_queries, bool counts_equal);
};

struct SortRoutines : KeyRoutines<int32_t>, KeyRoutines<int64_t> {};

// None may be called before the CPU is known to have its instructions. NEON is Arm's baseline.
SortRoutines baseline_sort_routines();
SortRoutines avx2_sort_routines();
SortRoutines avx512_sort_routines();

// Those of active_isa().
const SortRoutines& sort_routines();

}  // namespace brazen::cpu
