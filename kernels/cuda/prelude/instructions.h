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
