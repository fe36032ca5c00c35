// Products of bit planes: each pair of planes adds the count of the bits that they share, weighted.
// Planes are read as they lie, a vector along the depth at a time, so nothing is packed.
#pragma once

#include "kernels/cpu/products/vector/vectors.h"

namespace brazen::cpu {
namespace {

// A Counter adds up shared bits for at most kRun vectors, after which `widened` gives counts in
// 32-bit lanes.
#if defined(BRAZEN_AVX512) && defined(__AVX512VPOPCNTDQ__)
struct Counter {
  static constexpr i64 kRun = 1 << 20;
  Words counts{};
  BRAZEN_INLINE void add(Words a, Words b) { counts += Words(_mm512_popcnt_epi32(__m512i(a & b))); }
  BRAZEN_INLINE Words widened() const { return counts; }
};
#else
struct Counter {
  using Bytes = Register<u8>;
  static constexpr i64 kRun = 31;  // times 8 fits a byte
  Bytes counts{};

#if defined(BRAZEN_AVX2)
  BRAZEN_INLINE static Bytes count_nibbles(Words nibbles) {
    // Sixteen bytes, of which byte i is the number of bits in i.
    constexpr i64 kLow = 0x0302020102010100;
    constexpr i64 kHigh = kLow + 0x0101010101010101;
#if defined(BRAZEN_AVX512)
    return Bytes(
        _mm512_shuffle_epi8(_mm512_set4_epi64(kHigh, kLow, kHigh, kLow), __m512i(nibbles)));
#else
    return Bytes(
        _mm256_shuffle_epi8(_mm256_set_epi64x(kHigh, kLow, kHigh, kLow), __m256i(nibbles)));
#endif
  }
#endif

  BRAZEN_INLINE void add(Words a, Words b) {
#if defined(BRAZEN_AVX2)
    // Several columns share `a`, and so the work of masking it.
    counts += count_nibbles(pinned(a & 0x0f0f0f0f) & b);
    counts += count_nibbles(pinned((a >> 4) & 0x0f0f0f0f) & (b >> 4));
#elif defined(BRAZEN_NEON)
    counts += vcntq_u8(Bytes(a & b));
#else
    const Words ones = a & b;
    const Words twos = ones - ((ones >> 1) & 0x55555555);
    const Words fours = (twos & 0x33333333) + ((twos >> 2) & 0x33333333);
    counts += Bytes((fours + (fours >> 4)) & 0x0f0f0f0f);
#endif
  }

  BRAZEN_INLINE Words widened() const {
#if defined(BRAZEN_AVX512)
    return Words(_mm512_sad_epu8(__m512i(counts), __m512i{}));
#elif defined(BRAZEN_AVX2)
    return Words(_mm256_sad_epu8(__m256i(counts), __m256i{}));
#elif defined(BRAZEN_NEON)
    return vpaddlq_u16(vpaddlq_u8(counts));
#else
    return Words(_mm_sad_epu8(__m128i(counts), __m128i{}));
#endif
  }
};
#endif

using Four = Vector<u32, 4>;

template <class V>
BRAZEN_INLINE Four folded(V values) {
  if constexpr (kLanesOf<V> == 4) {
    return values;
  } else {
    const auto [low, high] = halves_of(values);
    return folded(low + high);
  }
}

// Lane i is the total of vectors[i].
BRAZEN_INLINE Four totals_of(const Words (&vectors)[4]) {
  // Within each four lanes, two sums of neighbours from `a` and then two from `b`.
  const auto add_neighbours = [](Words a, Words b) {
    const auto even = [](int i) { return i / 4 * 4 + i % 2 * 2 + i % 4 / 2 * kLanes; };
    const auto odd = [](int i) { return decltype(even){}(i) + 1; };
    return shuffled(a, b, even) + shuffled(a, b, odd);
  };
  return folded(add_neighbours(add_neighbours(vectors[0], vectors[1]),
                               add_neighbours(vectors[2], vectors[3])));
}

// The products of the unsigned values in `left` with those in each of four `right`s.
template <bool IsOneRun = false>
BRAZEN_INLINE Four multiply_four(const u32* left, int left_bits, const u32* const (&right)[4],
                                 int right_bits, i64 words) {
  Words sums[4] = {};
  for (int left_bit = 0; left_bit < left_bits; ++left_bit) {
    for (int right_bit = 0; right_bit < right_bits; ++right_bit) {
      i64 word = 0;
      do {
        Counter counters[4];
        const i64 end = IsOneRun ? words : smaller(words, word + Counter::kRun * kLanes);
        do {
          const auto plane = read<Words>(left + left_bit * words + word);
          BRAZEN_UNROLL
          for (int i = 0; i < 4; ++i) {
            counters[i].add(plane, read<Words>(right[i] + right_bit * words + word));
          }
          word += kLanes;
        } while (word < end);
        BRAZEN_UNROLL
        for (int i = 0; i < 4; ++i) sums[i] += counters[i].widened() << (left_bit + right_bit);
      } while (!IsOneRun && word < words);
    }
  }
  return totals_of(sums);
}

BRAZEN_INLINE u32 sum_of_values(const u32* planes, int bits, i64 words) {
  u32 sum = 0;
  for (int bit = 0; bit < bits; ++bit) {
    const u32* plane = planes + bit * words;
    sum += multiply_four(plane, 1, {plane, plane, plane, plane}, 1, words)[0] << bit;
  }
  return sum;
}

template <bool IsOneRun>
[[gnu::noinline]] void multiply_plane_rows(const PlaneJob job) {
  const int left_bits = IsOneRun ? 1 : job.left_bits;
  const int right_bits = IsOneRun ? 1 : job.right_bits;
  for (i64 row = 0; row < job.rows; ++row) {
    const u32* left = job.left + row * left_bits * job.words;
    // Reading each bit as +1 or -1 turns a value v into 2v - (2^bits - 1).
    const u32 offset =
        job.is_unipolar ? sum_of_values(left, left_bits, job.words) * ((1U << right_bits) - 1) : 0;
    for (i64 column = 0; column < job.columns; column += 4) {
      const i64 live = job.columns - column;
      const u32* right[4];
      BRAZEN_UNROLL
      for (int i = 0; i < 4; ++i) {
        right[i] = job.right + (column + smaller(i, live - 1)) * right_bits * job.words;
      }
      Four sums = multiply_four<IsOneRun>(left, left_bits, right, right_bits, job.words);
      if (job.is_unipolar) sums += sums - offset;
      if (job.bias != nullptr) sums += read_up_to<Four>(job.bias + column, live);
      write_up_to(job.result + row * job.result_stride + column, sums, live);
    }
  }
}

inline void multiply_planes(const PlaneJob& job) {
  // With one pair of short planes, the loops around the counting would cost half as much again.
  if (job.left_bits == 1 && job.right_bits == 1 && job.words <= Counter::kRun * kLanes) {
    multiply_plane_rows<true>(job);
  } else {
    multiply_plane_rows<false>(job);
  }
}

}  // namespace
}  // namespace brazen::cpu
