// KeyRoutines for the instruction set of the file that includes this. The compiler vectorises the
// loops here.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/cpu/sorting/key_routines.h"
#include "kernels/cpu/sorting/vector/highway.h"
#include "kernels/cpu/sorting/vector/network.h"

namespace brazen::cpu {
namespace {  // Each build has its own copies.

template <class Key>
Key usual_nan(Key infinity) {
  return infinity | ((infinity & -infinity) >> 1);
}

template <class Key, class Bits, bool kIsFloat>
KeySummary<Key> encode_as(Key* __restrict keys, const Bits* __restrict values, int64_t count,
                          const KeyCoding& coding) {
  constexpr Key kMagnitude = std::numeric_limits<Bits>::max();
  const Key infinity = coding.infinity;
  const Key nan = usual_nan(infinity);
  const Key nan_key = coding.nan_key;
  const Key flip = coding.flip;
  Key lowest = std::numeric_limits<Key>::max();
  Key highest = ~lowest;
  Key lost = 0;
  for (int64_t at = 0; at < count; ++at) {
    const Key bits = values[at];  // NOLINT(bugprone-signed-char-misuse)
    Key key = bits ^ flip;
    if constexpr (kIsFloat) {
      const Key magnitude = bits & kMagnitude;
      key = magnitude > infinity ? nan_key : (bits < 0 ? -magnitude : magnitude) ^ flip;
      lost |= (magnitude > infinity ? bits ^ nan : 0) | (magnitude == 0 ? bits : 0);
    }
    keys[at] = key;
    lowest = key < lowest ? key : lowest;
    highest = key > highest ? key : highest;
  }
  return {lowest, highest, lost != 0};
}

template <class Key>
KeySummary<Key> encode(Key* keys, const void* values, int64_t count, const KeyCoding& coding) {
  const auto as = [&]<class Bits>(Bits /*width*/) {
    const auto* bits = static_cast<const Bits*>(values);
    return coding.infinity != 0 ? encode_as<Key, Bits, true>(keys, bits, count, coding)
                                : encode_as<Key, Bits, false>(keys, bits, count, coding);
  };
  if constexpr (sizeof(Key) == 4) {
    if (coding.bytes == 1) return as(int8_t{});
    if (coding.bytes == 2) return as(int16_t{});
  }
  return as(Key{});
}

template <class Key>
void decode(Key* keys, int64_t count, const KeyCoding& coding) {
  const Key flip = coding.flip;
  if (coding.infinity == 0) {
    if (flip == 0) return;
    for (int64_t at = 0; at < count; ++at) keys[at] ^= flip;
    return;
  }
  const Key nan = usual_nan<Key>(coding.infinity);
  const Key nan_key = coding.nan_key;
  const Key sign = ~Key{0} << (8 * coding.bytes - 1);
  for (int64_t at = 0; at < count; ++at) {
    const Key number = keys[at] ^ flip;
    keys[at] = keys[at] == nan_key ? nan : number < 0 ? sign | -number : number;
  }
}

template <class Key, bool kCountsEqual>
struct Search {
  static constexpr int kTogether = 16;
  // Up to this many keys, comparing vectors of queries with every one is quicker than halving.
  static constexpr int64_t kLongestScan = 128 / sizeof(Key);

  static bool is_before(Key key, Key query) { return kCountsEqual ? key <= query : key < query; }

  // The searches take each step together and none branches, so their loads overlap.
  template <int kCount>
  void halve(int64_t* result, const Key* queries) const {
    const Key* first[kCount];
    for (const Key*& each : first) each = sorted + begin;
    for (int64_t length = end - begin; length > 1; length -= length / 2) {
      const int64_t half = length / 2;
      for (int each = 0; each < kCount; ++each) {
        first[each] += half & -int64_t{is_before(first[each][half], queries[each])};
      }
    }
    for (int each = 0; each < kCount; ++each) {
      result[each] = first[each] - sorted + is_before(*first[each], queries[each]);
    }
  }

  void scan(int64_t* result, const Key* queries) const {
    Key counts[kTogether] = {};
    for (int64_t at = begin; at < end; ++at) {
#pragma GCC unroll 1  // or the loop over keys is the one that becomes vectors
      for (int each = 0; each < kTogether; ++each) {
        counts[each] += is_before(sorted[at], queries[each]);
      }
    }
    for (int each = 0; each < kTogether; ++each) result[each] = begin + counts[each];
  }

  // Queries that are close together, as sorted ones are, leave few keys to search.
  void run(int64_t* result, const Key* queries, int64_t count, const KeySummary<Key>& summary) {
    const Key extremes[] = {summary.lowest, summary.highest};
    int64_t bounds[2];
    halve<2>(bounds, extremes);
    // Keys that are not sorted after all must not take the search out of range.
    begin = bounds[0] < end ? bounds[0] : end - 1;
    end = bounds[1] > begin ? bounds[1] : begin + 1;
    int64_t at = 0;
    for (; at + kTogether <= count; at += kTogether) {
      end - begin <= kLongestScan ? scan(result + at, queries + at)
                                  : halve<kTogether>(result + at, queries + at);
    }
    for (; at < count; ++at) halve<1>(result + at, queries + at);
  }

  const Key* sorted;
  int64_t begin;
  int64_t end;
};

template <class Key>
void search(int64_t* result, const Key* sorted, int64_t length, const Key* queries, int64_t count,
            const KeySummary<Key>& summary, bool counts_equal) {
  counts_equal ? Search<Key, true>{sorted, 0, length}.run(result, queries, count, summary)
               : Search<Key, false>{sorted, 0, length}.run(result, queries, count, summary);
}

template <class Key>
KeyRoutines<Key> key_routines() {
  return {encode<Key>,          decode<Key>,         sort_keys<Key>,
          sort_short_rows<Key>, partition_keys<Key>, search<Key>};
}

}  // namespace
}  // namespace brazen::cpu
