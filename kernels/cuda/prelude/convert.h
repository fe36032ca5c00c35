// Between storage and registers, and casts between all types. Each rounds at most once, and gives
// what the CPU's does.
#pragma once

#include "kernels/cuda/prelude/arithmetic.h"

namespace brazen::prelude {

// A template, so that an instruction for it is preferred where there is one.
template <class F>
BRAZEN_INLINE u16 narrow_to_bfloat16(F x) {
  const u32 bits = bit_cast<u32>(x);
  return (isnan(x) ? bits | 0x400000 : bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

// These two keep the sign of a NaN, which signbit and copysign can tell.
template <class T>
BRAZEN_INLINE Register<T> from_stored(T stored) {
  if constexpr (kIsSame<T, f16>) {
    return ::copysign(widen_float16(stored.bits), bit_cast<f32>(u32(stored.bits) << 16));
  } else if constexpr (kIsSame<T, bf16>) {
    return bit_cast<f32>(u32(stored.bits) << 16);
  } else if constexpr (kIsSame<T, b8>) {
    return stored.bits != 0;
  } else {
    return stored;
  }
}

template <class T>
BRAZEN_INLINE T to_stored(Register<T> x) {
  if constexpr (kIsHalf<T>) {
    const u16 bits = kIsSame<T, f16> ? narrow_to_float16(x) : narrow_to_bfloat16(x);
    return {u16(bits | ((bit_cast<u32>(x) >> 16) & 0x8000))};
  } else if constexpr (kIsSame<T, b8>) {
    return {u8(x)};
  } else {
    return x;
  }
}

template <class T>
BRAZEN_INLINE Register<T> from_bits(u64 bits) {
  return from_stored(bit_cast<T>(bits));
}

// The nearest float16 or bfloat16.
template <class T>
BRAZEN_INLINE f32 round_to(f32 x) {
  if constexpr (kIsSame<T, f16>) return widen_float16(narrow_to_float16(x));
  return from_stored(bf16{narrow_to_bfloat16(x)});
}

// Truncates to float32 and sets the last bit if that lost anything. Rounding the result to a half
// type gives what rounding the original would.
template <class From>
BRAZEN_INLINE f32 round_to_odd(From x) {
  if constexpr (sizeof(From) < 4 || kIsSame<From, f32>) {
    return f32(x);
  } else if constexpr (sizeof(From) == 8 && !kIsFloat<From>) {
    const u64 magnitude = abs(x);
    const u64 shortened = (magnitude | ((magnitude & 0x7ff) + 0x7ff)) & ~u64{0x7ff};
    const f32 rounded = round_to_odd(f64(magnitude >> 53 == 0 ? magnitude : shortened));
    return less(x, From(0)) ? -rounded : rounded;
  } else {
    const f64 exact = x;
    const f32 nearest = f32(exact);
    if (nearest == exact) return nearest;
    return bit_cast<f32>((bit_cast<u32>(nearest) - (abs(nearest) > abs(exact))) | 1);
  }
}

// Truncates, saturates, and turns NaN into 0.
template <class To, class From>
BRAZEN_INLINE To saturate(From x) {
  if (isnan(x)) return 0;
  if (x >= From(highest<To>())) return highest<To>();
  return x <= From(lowest<To>()) ? lowest<To>() : To(x);
}

template <class To, class From>
BRAZEN_INLINE Register<To> cast(From x) {
  if constexpr (kIsSame<To, b8>) {
    return x != 0;
  } else if constexpr (kIsHalf<To>) {
    return round_to<To>(round_to_odd(x));
  } else if constexpr (!kIsFloat<From> || kIsFloat<To>) {
    return To(x);
  } else {
    return To(saturate<Either<(sizeof(To) < 4), i32, To>>(x));  // narrow ones wrap, as in NumPy
  }
}

}  // namespace brazen::prelude
