// One row times weights that are read where they lie, with the lanes along the depth.
#pragma once

#include "kernels/cpu/products/vector/vectors.h"

namespace brazen::cpu {
namespace {

// Columns that are far apart are read side by side: the processor then fetches each run of memory
// ahead, and several runs get more of its bandwidth than one.
constexpr int kDotStreams = 4;

// Byte `Byte` of each word as its top one, with zeros below.
template <int Byte>
BRAZEN_INLINE Words byte_on_top(Words words) {
#if defined(BRAZEN_AVX512) || defined(BRAZEN_AVX2)
  if constexpr (Byte == 1 || Byte == 2) {
    const Words picks = (counting<Words>() % 4 * 4 + Byte) << 24 | 0x808080;
#ifdef BRAZEN_AVX512
    return Words(_mm512_shuffle_epi8(__m512i(words), __m512i(picks)));
#else
    return Words(_mm256_shuffle_epi8(__m256i(words), __m256i(picks)));
#endif
  }
#endif
  return words << (24 - 8 * Byte) & 0xff000000;
}

// Value `Step` of each word times 2^(32 - Bits), which needs no shift to extend its sign.
template <int Bits, int Step>
BRAZEN_INLINE Register<f32> raised_value(Words words) {
  if constexpr (Bits == 4) words = words << (Step % 2 * 4) & 0xf0f0f0f0;
  const Words raised = byte_on_top<Bits == 4 ? 3 - Step / 2 : Step>(words);
  return __builtin_convertvector(Register<i32>(raised), Register<f32>);
}

// In each lane, the sum over the values of its word.
template <int Bits, int Step = 32 / Bits - 1>
BRAZEN_INLINE Register<f32> sum_of_word(Words words, const f32* left) {
  const auto factor = read<Register<f32>>(left + Step * kLanes);
  if constexpr (Step == 0) {
    return factor * raised_value<Bits, Step>(words);
  } else {
    return multiply_add(sum_of_word<Bits, Step - 1>(words, left), factor,
                        raised_value<Bits, Step>(words));
  }
}

// For a vector of words in `Groups` groups, of which the first `live` words are in the column.
template <int Groups>
BRAZEN_INLINE Register<f32> scales_by_lane(const f32* scales, i64 live) {
  constexpr int kGroupWords = kLanes / Groups;
  auto by_lane = filled<Register<f32>>(scales[0]);
  BRAZEN_UNROLL
  for (int group = 1; group < Groups; ++group) {
    if (group * kGroupWords >= live) break;
    by_lane = counting<Register<i32>>() < group * kGroupWords
                  ? by_lane
                  : filled<Register<f32>>(scales[group]);
  }
  return by_lane;
}

// Bits is 32 for plain floats.
template <int Bits, int Groups>
void multiply_streams(const DotJob& job, const i64 (&columns)[kDotStreams]) {
  using V = Register<f32>;
  const u32* right[kDotStreams];
  const f32* scales[kDotStreams];
  V totals[kDotStreams] = {};
  BRAZEN_UNROLL
  for (int stream = 0; stream < kDotStreams; ++stream) {
    right[stream] = static_cast<const u32*>(job.right) + columns[stream] * job.right_stride;
    scales[stream] = job.scales + columns[stream] * job.scales_stride;
  }
  i64 group = 0;
  i64 group_end = job.group_words;
  for (i64 word = 0; word < job.words;) {
    V sums[kDotStreams] = {};
    const auto take_vector = [&](i64 live) __attribute__((always_inline)) {
      const f32* left = job.left + word * (32 / Bits);
      BRAZEN_UNROLL
      for (int stream = 0; stream < kDotStreams; ++stream) {
        const auto words = read_up_to<Words>(right[stream] + word, live);
        if constexpr (Bits == 32) {
          sums[stream] = multiply_add(sums[stream], read<V>(left), V(words));
        } else {
          sums[stream] = multiply_add(sums[stream], sum_of_word<Bits>(words, left),
                                      scales_by_lane<Groups>(scales[stream] + group, live));
        }
      }
      word += kLanes;
      if (Groups > 1 || word == group_end) {
        group += Groups;
        group_end += job.group_words;
      }
    };
    const i64 end = smaller(job.words, word + kBlockSteps * kLanes);
    while (word + kLanes <= end) take_vector(kLanes);
    if (word < end) take_vector(end - word);
    BRAZEN_UNROLL
    for (int stream = 0; stream < kDotStreams; ++stream) totals[stream] += sums[stream];
  }
  BRAZEN_UNROLL
  for (int stream = 0; stream < kDotStreams; ++stream) {
    const f32 total = sum_of_lanes(totals[stream]) * job.factor;
    job.result[columns[stream]] = job.bias != nullptr ? total + job.bias[columns[stream]] : total;
  }
}

template <int Bits, int Groups = 1>
void multiply_dots(const DotJob& job) {
  if constexpr (Bits != 32 && Groups < kMostGroupsInVector) {
    if (job.group_words * Groups < kLanes) return multiply_dots<Bits, 2 * Groups>(job);
  }
  const i64 length = (job.columns + kDotStreams - 1) / kDotStreams;
  for (i64 first = 0; first < length; ++first) {
    i64 columns[kDotStreams];
    for (int stream = 0; stream < kDotStreams; ++stream) {
      columns[stream] = smaller(first + stream * length, job.columns - 1);
    }
    multiply_streams<Bits, Groups>(job, columns);
  }
}

}  // namespace
}  // namespace brazen::cpu
