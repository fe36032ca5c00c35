// A stable sort of rows, searching and counting, for jit/opaque/cuda_sorting.cpp. Blocks sort tiles
// in shared memory, and each later pass merges neighbouring runs. Only integers are added
// atomically, so every run gives the same bits.
#pragma once

#include "kernels/cuda/prelude/types.h"

namespace brazen::prelude {

// As in kernels/sort_layout.h. Bits is the signed integer of an element's size.
struct KeyCoding {
  i64 infinity;
  i64 flip;
  i64 nan_key;
};

template <class Bits>
using Key = Either<sizeof(Bits) == 8, i64, i32>;

template <class Bits>
BRAZEN_INLINE Key<Bits> key_of(Bits bits, const KeyCoding& coding) {
  using K = Key<Bits>;
  if (coding.infinity == 0) return bits ^ K(coding.flip);
  const K magnitude = bits & highest<Bits>();
  if (magnitude > K(coding.infinity)) return K(coding.nan_key);
  return (bits < 0 ? -magnitude : magnitude) ^ K(coding.flip);
}

// No two of a row are equal, so any sort of them is stable.
template <class K>
struct alignas(2 * sizeof(K)) Entry {
  K key;
  u32 position;

  BRAZEN_INLINE bool is_before(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

// Sorts each `run` elements of every row, by a bitonic network. `run` is a power of two, and a tile
// holds several if they are short.
template <class Bits, int kTile, int kThreads>
BRAZEN_INLINE void sort_tile(i64 item, Entry<Key<Bits>>* entries, const Bits* values, i64 rows,
                             i64 length, i64 run, KeyCoding coding) {
  using Own = Entry<Key<Bits>>;
  constexpr u32 kNowhere = ~0U;
  __shared__ Own tile[kTile];

  const int run_length = int(run);
  const i64 padded_length = (length + run - 1) / run * run;
  const i64 first = item / kThreads * kTile;
  for (int slot = threadIdx.x; slot < kTile; slot += kThreads) {
    const i64 row = (first + slot) / padded_length;
    const i64 position = first + slot - row * padded_length;
    tile[slot] = row < rows && position < length
                     ? Own{key_of(values[row * length + position], coding), u32(position)}
                     : Own{highest<Key<Bits>>(), kNowhere};
  }
  __syncthreads();
  for (int half = 1; half < run_length; half *= 2) {
    for (int distance = half; distance > 0; distance /= 2) {
      for (int pair = threadIdx.x; pair < kTile / 2; pair += kThreads) {
        const int low = 2 * pair - (pair & (distance - 1));
        const int high = low ^ (distance == half ? 2 * half - 1 : distance);
        const Own one = tile[low];
        const Own other = tile[high];
        if (other.is_before(one)) {
          tile[low] = other;
          tile[high] = one;
        }
      }
      __syncthreads();
    }
  }
  // A thread reads the slots that it fills for its next tile, so no barrier follows.
  for (int slot = threadIdx.x; slot < kTile; slot += kThreads) {
    const i64 row = (first + slot) / padded_length;
    const i64 position = first + slot - row * padded_length;
    if (row < rows && position < length) entries[row * length + position] = tile[slot];
  }
}

// The first from `begin` to `end` for which `is_before` is false.
template <class Predicate>
BRAZEN_INLINE i64 partition_point(i64 begin, i64 end, const Predicate& is_before) {
  while (begin < end) {
    const i64 middle = begin + (end - begin) / 2;
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

// A thread writes kShare entries of a merged pair of runs, after a search for how many of those
// before them come from the left run.
template <class K, int kShare>
BRAZEN_INLINE void merge_runs(i64 item, Entry<K>* merged, const Entry<K>* entries, i64 length,
                              i64 run) {
  const auto least = [](i64 a, i64 b) { return a < b ? a : b; };
  const i64 shares = (length + kShare - 1) / kShare;
  const i64 row_start = item / shares * length;
  const i64 first = item % shares * kShare;
  const i64 pair_start = first / (2 * run) * (2 * run);
  const i64 left_count = least(run, length - pair_start);
  const i64 right_count = least(run, length - pair_start - left_count);
  const Entry<K>* const left = entries + row_start + pair_start;
  const Entry<K>* const right = left + left_count;
  const i64 done = first - pair_start;
  i64 from_left = partition_point(done - least(done, right_count), least(done, left_count),
                                  [&](i64 at) { return left[at].is_before(right[done - 1 - at]); });
  i64 from_right = done - from_left;
  for (i64 at = first; at < least(first + kShare, length); ++at) {
    const bool takes_left =
        from_right == right_count ||
        (from_left < left_count && left[from_left].is_before(right[from_right]));
    merged[row_start + at] = takes_left ? left[from_left++] : right[from_right++];
  }
}

template <class K>
BRAZEN_INLINE void read_positions(i64 item, i64* result, const Entry<K>* entries, i64 length,
                                  i64 count) {
  result[item] = entries[item / count * length + item % count].position;
}

// With no ranks, the first `count` of each row.
template <class Bits>
BRAZEN_INLINE void read_values(i64 item, Bits* result, const Entry<Key<Bits>>* entries,
                               const Bits* values, i64 length, i64 count, const i64* ranks,
                               i64 ranks_stride) {
  const i64 row = item / count;
  const i64 number = item - row * count;
  const i64 rank = ranks == nullptr ? number : ranks[row * ranks_stride + number];
  result[item] = values[row * length + entries[row * length + rank].position];
}

template <class Bits>
BRAZEN_INLINE i64 count_before(Key<Bits> query, const Bits* sorted, i64 length, bool counts_equal,
                               const KeyCoding& coding) {
  return partition_point(0, length, [&](i64 at) {
    const Key<Bits> key = key_of(sorted[at], coding);
    return key < query || (counts_equal && key == query);
  });
}

template <class Bits>
BRAZEN_INLINE void search_sorted(i64 item, i64* result, const Bits* sorted, const Bits* queries,
                                 i64 length, i64 counts_equal, KeyCoding coding) {
  result[item] = count_before(key_of(queries[item], coding), sorted, length, counts_equal, coding);
}

template <class Bits>
BRAZEN_INLINE void find_sorted(i64 item, u8* result, const Bits* sorted, const Bits* queries,
                               i64 length, KeyCoding coding) {
  const Key<Bits> query = key_of(queries[item], coding);
  const i64 at = count_before(query, sorted, length, false, coding);
  const bool is_nan = coding.infinity != 0 && query == coding.nan_key;
  result[item] = !is_nan && at < length && key_of(sorted[at], coding) == query;
}

// As in kernels/cpu/sorting/interpolate.cpp.
BRAZEN_INLINE void interpolate(i64 item, f64* result, const f64* points, const f64* heights,
                               i64 length, const f64* x, const i64* passed) {
  const i64 left = passed[item] > 0 ? passed[item] - 1 : 0;
  const i64 right = passed[item] < length ? passed[item] : length - 1;
  const f64 offset = x[item] - points[left];
  const f64 slope = (heights[right] - heights[left]) / (points[right] - points[left]);
  f64 line = slope * offset + heights[left];
  if (line != line && x[item] == x[item]) {  // NOLINT(misc-redundant-expression)
    line = left == right || offset == 0 ? heights[left]
           : offset == highest<f64>()   ? heights[right]
                                        : heights[left] + heights[right];
  }
  result[item] = line;
}

BRAZEN_INLINE void clear_bins(i64 item, u64* bins) { bins[item] = 0; }

// A block takes kChunk elements. It counts the first bins in shared memory, since elements crowd
// together where bins are few.
template <class Bin, int kChunk, int kThreads>
BRAZEN_INLINE void count_bins(i64 item, u64* result, const Bin* bins, i64 length) {
  constexpr int kSharedBins = 2048;
  __shared__ u32 counts[kSharedBins];

  for (int bin = threadIdx.x; bin < kSharedBins; bin += kThreads) counts[bin] = 0;
  __syncthreads();
  const i64 first = item / kThreads * kChunk;
  for (i64 at = first + threadIdx.x; at < first + kChunk && at < length; at += kThreads) {
    const Bin bin = bins[at];
    if (bin < kSharedBins) {
      atomicAdd(&counts[bin], 1U);
    } else {
      atomicAdd(&result[bin], u64{1});
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < kSharedBins; bin += kThreads) {
    if (counts[bin] != 0) atomicAdd(&result[bin], u64{counts[bin]});
  }
}

}  // namespace brazen::prelude
