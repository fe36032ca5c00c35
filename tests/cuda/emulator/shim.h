// What NVRTC gives a kernel for free, for the host compiler, and the prelude's inline PTX in C++.
#pragma once

#include "tests/cuda/emulator/entry.h"

#define memcpy __builtin_memcpy

inline unsigned __shfl_xor_sync(unsigned mask, unsigned value, int distance) {
  return exchange_in_warp(mask, value)[(threadIdx.x ^ distance) % 32];
}

inline unsigned __shfl_sync(unsigned mask, unsigned value, int lane, int width) {
  return exchange_in_warp(mask, value)[threadIdx.x % 32 / width * width + lane % width];
}

inline void atomicMax(unsigned long long* address, unsigned long long value) {
  if (value > *address) *address = value;
}

template <class T>
void atomicAdd(T* address, T value) {
  *address += value;
}

inline int __popc(unsigned word) { return __builtin_popcount(word); }
inline unsigned __umulhi(unsigned a, unsigned b) { return 1ULL * a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return __uint128_t{a} * b >> 64;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const unsigned long long bytes = 1ULL * high << 32 | low;
  unsigned word = 0;
  for (int at = 0; at < 4; ++at) word |= (bytes >> 8 * (selectors >> 4 * at & 7) & 0xff) << 8 * at;
  return word;
}

// These are the host's, so only hardware shows the accuracy of CUDA's.
#define EMULATED_MATHS(name)                  \
  template <class T, class... Rest>           \
  __forceinline__ T name(T x, Rest... rest) { \
    if constexpr (sizeof(T) == 4) {           \
      return __builtin_##name##f(x, rest...); \
    } else {                                  \
      return __builtin_##name(x, rest...);    \
    }                                         \
  }
// clang-format off
EMULATED_MATHS(floor) EMULATED_MATHS(ceil) EMULATED_MATHS(trunc)
EMULATED_MATHS(rint) EMULATED_MATHS(sqrt) EMULATED_MATHS(exp) EMULATED_MATHS(exp2)
EMULATED_MATHS(expm1) EMULATED_MATHS(sinh) EMULATED_MATHS(cosh) EMULATED_MATHS(tanh)
EMULATED_MATHS(log) EMULATED_MATHS(log2) EMULATED_MATHS(log10) EMULATED_MATHS(log1p)
EMULATED_MATHS(asinh) EMULATED_MATHS(acosh) EMULATED_MATHS(atanh) EMULATED_MATHS(sin)
EMULATED_MATHS(cos) EMULATED_MATHS(tan) EMULATED_MATHS(asin) EMULATED_MATHS(acos)
EMULATED_MATHS(atan) EMULATED_MATHS(erf) EMULATED_MATHS(copysign) EMULATED_MATHS(pow)
EMULATED_MATHS(hypot) EMULATED_MATHS(atan2) EMULATED_MATHS(fmod) EMULATED_MATHS(fma)
EMULATED_MATHS(lgamma)
    // clang-format on

    namespace brazen::prelude {
  inline unsigned sign_bit() { return 0x80000000; }
  inline long long unknown(long long number) { return number; }

  // A GPU gives one NaN for all.
  inline float widen_float16(unsigned short bits) {
    const float x = __builtin_bit_cast(_Float16, bits);
    return __builtin_isnan(x) ? __builtin_bit_cast(float, 0x7fffffff) : x;
  }
  inline unsigned short narrow_to_float16(float x) {
    return __builtin_isnan(x) ? 0x7fff : __builtin_bit_cast(unsigned short, _Float16(x));
  }

#define EMULATED_MMA(rows, depth, type)                                             \
  __forceinline__ void mma_m##rows##n8k##depth##_##type(void* c, const unsigned* a, \
                                                        const unsigned* b) {        \
    multiply_in_warp({emulator::Fragments::Type::type, rows, depth, c, a, b});      \
  }
  EMULATED_MMA(16, 8, f16)
  EMULATED_MMA(8, 16, s8)
  EMULATED_MMA(16, 16, f16)
  EMULATED_MMA(16, 16, bf16)
  EMULATED_MMA(16, 32, s8)
  EMULATED_MMA(16, 256, b1)

}  // namespace brazen::prelude
