// All of the prelude's inline PTX. Whoever compiles kernels for another machine supplies these.
#pragma once

#include "kernels/cuda/prelude/types.h"

#ifdef __CUDA_ARCH__

namespace brazen::prelude {

// Hidden from the optimiser, which would turn its uses into float instructions. Those, like the
// conversions below, may drop the sign of a NaN.
BRAZEN_INLINE u32 sign_bit() {
  u32 bit;
  asm("mov.b32 %0, 0x80000000;" : "=r"(bit));
  return bit;
}

// The same number, but nothing that depends on it is worked out ahead of a loop and kept in
// registers.
BRAZEN_INLINE i64 unknown(i64 number) {
  asm volatile("" : "+l"(number));
  return number;
}

BRAZEN_INLINE f32 widen_float16(u16 bits) {
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

BRAZEN_INLINE u16 narrow_to_float16(f32 x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

// Tensor cores: c += a b, by a whole warp. Each lane holds the registers that the PTX ISA gives it
// under "Matrix Fragments". Integers wrap. sm_75 has only the first two.
BRAZEN_INLINE void mma_m16n8k8_f16(f32* c, const u32* a, const u32* b) {
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(b[0]));
}

BRAZEN_INLINE void mma_m8n8k16_s8(i32* c, const u32* a, const u32* b) {
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+r"(c[0]), "+r"(c[1])
               : "r"(a[0]), "r"(b[0]));
}

#define BRAZEN_MMA(name, Sum, constraint, instruction)                                    \
  BRAZEN_INLINE void name(Sum* c, const u32* a, const u32* b) {                           \
    asm volatile("mma.sync.aligned." instruction                                          \
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"       \
                 : constraint(c[0]), constraint(c[1]), constraint(c[2]), constraint(c[3]) \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));     \
  }
BRAZEN_MMA(mma_m16n8k16_f16, f32, "+f", "m16n8k16.row.col.f32.f16.f16.f32")
BRAZEN_MMA(mma_m16n8k16_bf16, f32, "+f", "m16n8k16.row.col.f32.bf16.bf16.f32")
BRAZEN_MMA(mma_m16n8k32_s8, i32, "+r", "m16n8k32.row.col.s32.s8.s8.s32")
BRAZEN_MMA(mma_m16n8k256_b1, i32, "+r", "m16n8k256.row.col.s32.b1.b1.s32.and.popc")

#if __CUDA_ARCH__ >= 800

// These take the place of the general routines, with the same results.
BRAZEN_INLINE f32 maximum(f32 a, f32 b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

BRAZEN_INLINE f32 minimum(f32 a, f32 b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

BRAZEN_INLINE u16 narrow_to_bfloat16(f32 x) {
  u16 bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

#endif

}  // namespace brazen::prelude

#endif
