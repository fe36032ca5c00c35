// Conversions between float32 lanes and the bits of float16 and bfloat16. Narrowing rounds to
// nearest even, overflows to infinity, and keeps subnormals and NaN.
#pragma once

#include "kernels/cpu/prelude/lanes.h"

namespace brazen::prelude {
namespace {

template <class H>
BRAZEN_INLINE Like<f32, H> from_float16(H bits) {
  using V = Like<f32, H>;
  if constexpr (kIsLong<V>) {
    const auto [low, high] = halves_of(bits);
    return joined<V>(from_float16(low), from_float16(high));
  } else {
#if defined(BRAZEN_AVX2)
    Padded<V> wide;
#if defined(__clang__)  // Given the choice, it would always go through memory.
    asm("vcvtph2ps %1, %0" : "=v"(wide) : "v"(pad(bits)));
#else  // Converting as it loads is a fifth faster in a short chain.
    asm("vcvtph2ps %1, %0" : "=v"(wide) : "vm"(pad(bits)));
#endif
    return trim<V>(wide);
#elif defined(BRAZEN_NEON)
    Padded<V> wide;
    asm("fcvtl %0.4s, %1.4h" : "=w"(wide) : "w"(pad(bits)));
    return trim<V>(wide);
#else
    using I = Signed<V>;
    const I wide = resize_lanes<I>(bits);
    const I magnitude = wide & 0x7fff;
    const I rebiased = (magnitude << 13) + (112 << 23);
    const I subnormal = bit_cast<I>(__builtin_convertvector(magnitude, V) * 0x1p-24F);
    const I finite = magnitude < 0x400 ? subnormal : rebiased;
    const I sign = bit_cast<I>(bit_cast<Unsigned<V>>(wide ^ magnitude) << 16);
    return bit_cast<V>(finite | ((magnitude >= 0x7c00) & 0x7f800000) | sign);
#endif
  }
}

template <class V>
BRAZEN_INLINE Like<u16, V> to_float16(V x) {
  using H = Like<u16, V>;
  if constexpr (kIsLong<V>) {
    const auto [low, high] = halves_of(x);
    return joined<H>(to_float16(low), to_float16(high));
  } else {
#if defined(BRAZEN_AVX2)
    Padded<H> narrow;
    asm("vcvtps2ph $0, %1, %0" : "=v"(narrow) : "v"(pad(x)));
    return trim<H>(narrow);
#elif defined(BRAZEN_NEON)
    Padded<H> narrow;
    asm("fcvtn %0.4h, %1.4s" : "=w"(narrow) : "w"(pad(x)));
    return trim<H>(narrow);
#else
    using I = Signed<V>;
    const I magnitude = bit_cast<I>(x) & 0x7fffffff;
    const I rebiased = magnitude - (112 << 23);
    const I normal = (rebiased + 0xfff + ((rebiased >> 13) & 1)) >> 13;
    // The last place of 0.5 is that of a subnormal float16, so this sum does the rounding.
    const I subnormal = bit_cast<I>(bit_cast<V>(magnitude) + 0.5F) - 0x3f000000;
    I bits = magnitude < (113 << 23) ? subnormal : normal;
    bits = bits > 0x7c00 ? filled<I>(0x7c00) : bits;
    bits |= (magnitude > 0x7f800000) & 0x200;
    return resize_lanes<H>(bits | ((bit_cast<I>(x) >> 16) & 0x8000));
#endif
  }
}

template <class H>
BRAZEN_INLINE Like<f32, H> from_bfloat16(H bits) {
  return bit_cast<Like<f32, H>>(resize_lanes<Like<u32, H>>(bits) << 16);
}

// The upper 16 bits of each lane are the rounded value; the lower ones mean nothing.
template <class V>
BRAZEN_INLINE Unsigned<V> rounded_to_upper_half(V x) {
  const auto bits = bit_cast<Unsigned<V>>(x);
  return is_number(x) ? bits + 0x7fff + ((bits >> 16) & 1) : bits | 0x400000;
}

template <class V>
BRAZEN_INLINE Like<u16, V> to_bfloat16(V x) {
  return resize_lanes<Like<u16, V>>(rounded_to_upper_half(x) >> 16);
}

}  // namespace
}  // namespace brazen::prelude
