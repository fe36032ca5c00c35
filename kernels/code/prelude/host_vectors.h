// CUDA's vector types for the host's copy of a source, with the GPU's names and layouts.
#pragma once

#include "kernels/code/prelude/half.h"

// NOLINTBEGIN(bugprone-macro-parentheses, *-reserved-identifier, readability-identifier-naming)
#define BRAZEN_VECTORS(name, T)                                                 \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                    \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }            \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
BRAZEN_VECTORS(char, int8)
BRAZEN_VECTORS(uchar, uint8)
BRAZEN_VECTORS(short, int16)
BRAZEN_VECTORS(ushort, uint16)
BRAZEN_VECTORS(int, int32)
BRAZEN_VECTORS(uint, uint32)
BRAZEN_VECTORS(longlong, int64)
BRAZEN_VECTORS(ulonglong, uint64)
BRAZEN_VECTORS(float, float)
BRAZEN_VECTORS(double, double)

struct alignas(4) __half2 {
  __half x, y;
};
struct alignas(4) __nv_bfloat162 {
  __nv_bfloat16 x, y;
};
using half = __half;
using half2 = __half2;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

inline __half __float2half(float x) { return x; }
inline __half __float2half_rn(float x) { return x; }
inline __half2 __float2half2_rn(float x) { return {x, x}; }
inline float __half2float(__half x) { return x; }
inline __nv_bfloat16 __float2bfloat16(float x) { return x; }
inline float __bfloat162float(__nv_bfloat16 x) { return x; }
// NOLINTEND(bugprone-macro-parentheses, *-reserved-identifier, readability-identifier-naming)
