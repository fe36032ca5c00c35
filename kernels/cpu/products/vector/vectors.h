// Registers as wide as the including file's instruction set, from the prelude of generated kernels.
//
// Everything in this folder has internal linkage and calls no library function: the linker keeps
// one copy of a shared inline function, and that could be the AVX-512 one.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#include "kernels/cpu/prelude/lanes.h"

#define BRAZEN_LANES (kRegisterBytes / 4)
#define BRAZEN_MASK_BYTES 4

#include "kernels/cpu/prelude/memory.h"
#include "kernels/cpu/products/routines.h"
#include "kernels/cpu/transpose_registers.h"

// Arrays of vectors stay in registers only if every loop over them is unrolled.
#define BRAZEN_UNROLL _Pragma("GCC unroll 32")

namespace brazen::cpu {
namespace {

using namespace prelude;

template <class T>
using Register = Vector<T, kRegisterBytes / sizeof(T)>;
using Words = Register<u32>;  // unsigned, so that sums wrap

// Whether there are 32 vector registers, or else 16.
#if defined(BRAZEN_AVX512) || defined(BRAZEN_NEON)
constexpr bool kHasManyRegisters = true;
#else
constexpr bool kHasManyRegisters = false;
#endif

template <class T>
T* at_byte(void* base, i64 bytes) {
  return reinterpret_cast<T*>(static_cast<char*>(base) + bytes);
}

template <class T>
const T* at_byte(const void* base, i64 bytes) {
  return reinterpret_cast<const T*>(static_cast<const char*>(base) + bytes);
}

// The first `count` elements, or as many as fit, and then zeros.
template <class V>
BRAZEN_INLINE V read_up_to(const void* address, i64 count) {
  if (count >= kLanesOf<V>) [[likely]] {
    return read<V>(address);
  }
  return count > 0 ? read_first<V>(address, static_cast<int>(count)) : V{};
}

template <class V>
BRAZEN_INLINE void write_up_to(void* address, V values, i64 count) {
  if (count >= kLanesOf<V>) [[likely]] {
    write(address, values);
  } else {
    write_first(address, values, static_cast<int>(count));
  }
}

template <class Pick, class V, int... Lane>
BRAZEN_INLINE V picked(V first, V second, LaneList<Lane...> /*lanes*/) {
  return __builtin_shufflevector(first, second, Pick{}(Lane)...);
}

// Lane i of the result is lane Pick{}(i) of `first` followed by `second`.
template <class V, class Pick>
BRAZEN_INLINE V shuffled(V first, V second, Pick /*pick*/) {
  return picked<Pick>(first, second, FirstLanes<kLanesOf<V>>{});
}

template <class V>
BRAZEN_INLINE Element<V> sum_of_lanes(V values) {
  if constexpr (kLanesOf<V> == 2) {
    return values[0] + values[1];
  } else if constexpr (kLanesOf<V> == 4) {
    const V pairs = values + shuffled(values, values, [](int i) { return i ^ 2; });
    return pairs[0] + pairs[1];
  } else {
    const auto [low, high] = halves_of(values);
    return sum_of_lanes(low + high);
  }
}

// sum + a * b, rounded once where the instruction set can.
template <class V>
BRAZEN_INLINE V multiply_add(V sum, V a, V b) {
  [[maybe_unused]] constexpr bool kIsSingle = kLaneBytes<V> == 4;
  if constexpr (!kIsFloat<V>) {
    return sum + a * b;
#if defined(BRAZEN_AVX512)
  } else if constexpr (kIsSingle) {
    return _mm512_fmadd_ps(a, b, sum);
  } else {
    return _mm512_fmadd_pd(a, b, sum);
#elif defined(BRAZEN_AVX2)
  } else if constexpr (kIsSingle) {
    return _mm256_fmadd_ps(a, b, sum);
  } else {
    return _mm256_fmadd_pd(a, b, sum);
#elif defined(BRAZEN_NEON)
  } else if constexpr (kIsSingle) {
    return vfmaq_f32(sum, a, b);
  } else {
    return vfmaq_f64(sum, a, b);
#else
  } else {
    return sum + a * b;
#endif
  }
}

// In each word, the sum of the products of its two int16 halves.
BRAZEN_INLINE Words multiply_pairs(Words a, Words b) {
#if defined(BRAZEN_AVX512)
  return Words(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif defined(BRAZEN_AVX2)
  return Words(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif defined(BRAZEN_NEON)
  // The halves hold int8 values, so their products fit.
  return Words(vpaddlq_s16(int16x8_t(a) * int16x8_t(b)));
#else
  return Words(_mm_madd_epi16(__m128i(a), __m128i(b)));
#endif
}

// Keeps the compiler from rewriting the work on both sides as one. It would regroup integer sums,
// for example, until they no longer fit the registers.
template <class V>
BRAZEN_INLINE V pinned(V value) {
#ifdef __x86_64__
  asm("" : "+v"(value));
#endif
  return value;
}

// Every other item of `first` and then of `second`, each from its own start.
template <int FirstStart = 0, int SecondStart = 1, class V>
BRAZEN_INLINE V every_other(V first, V second) {
  constexpr int kSize = kLanesOf<V>;
  if constexpr (sizeof(V) == 32 && !kHasManyRegisters) {
    // AVX2 is quick within each half of a register, and then on whole quarters.
    const auto within_halves = [](int i) {
      constexpr int kQuarter = kSize / 4;
      const int side = i / kQuarter % 2;
      return (side == 0 ? FirstStart : kSize + SecondStart) + i / (2 * kQuarter) * 2 * kQuarter +
             i % kQuarter * 2;
    };
    const auto quarters = pinned(Vector<f64, 4>(shuffled(first, second, within_halves)));
    return V(shuffled(quarters, quarters, [](int i) { return i % 2 * 2 + i / 2; }));
  } else {
    return shuffled(first, second,
                    [](int i) { return 2 * i + (2 * i >= kSize ? SecondStart : FirstStart); });
  }
}

}  // namespace
}  // namespace brazen::cpu
