// Floating-point instructions that have no operator, for float32 or float64 vectors of any lane
// count up to a register.
#pragma once

#include "kernels/cpu/prelude/lanes.h"

// Runs an instruction on registers of V's element type. The operands are padded if V is short.
#if defined(BRAZEN_NEON)
#define BRAZEN_UNARY(name, result, x)                       \
  if constexpr (kLaneBytes<V> == 4) {                       \
    asm(name " %0.4s, %1.4s" : "=w"(result) : "w"(pad(x))); \
  } else {                                                  \
    asm(name " %0.2d, %1.2d" : "=w"(result) : "w"(pad(x))); \
  }
#define BRAZEN_BINARY(name, result, a, b)                                       \
  if constexpr (kLaneBytes<V> == 4) {                                           \
    asm(name " %0.4s, %1.4s, %2.4s" : "=w"(result) : "w"(pad(a)), "w"(pad(b))); \
  } else {                                                                      \
    asm(name " %0.2d, %1.2d, %2.2d" : "=w"(result) : "w"(pad(a)), "w"(pad(b))); \
  }
#else
#define BRAZEN_X86(name, operands, result, ...)            \
  if constexpr (kLaneBytes<V> == 4) {                      \
    asm(name "ps " operands : "=v"(result) : __VA_ARGS__); \
  } else {                                                 \
    asm(name "pd " operands : "=v"(result) : __VA_ARGS__); \
  }
#if defined(BRAZEN_AVX2)
#define BRAZEN_UNARY(name, result, x) BRAZEN_X86("v" name, "%1, %0", result, "v"(pad(x)))
#define BRAZEN_BINARY(name, result, a, b) \
  BRAZEN_X86("v" name, "%2, %1, %0", result, "v"(pad(a)), "v"(pad(b)))
#else
#define BRAZEN_UNARY(name, result, x) BRAZEN_X86(name, "%1, %0", result, "v"(pad(x)))
#define BRAZEN_BINARY(name, result, a, b) \
  BRAZEN_X86(name, "%2, %0", result, "0"(pad(a)), "v"(pad(b)))
#endif
#endif

namespace brazen::prelude {
namespace {

#if defined(BRAZEN_AVX2) || defined(BRAZEN_NEON)
[[maybe_unused]] constexpr bool kHasFma = true;
#else
[[maybe_unused]] constexpr bool kHasFma = false;
#endif

template <class V>
constexpr bool kIsSingle = kLaneBytes<V> == 4;
template <class V>
constexpr int kFractionBits = kIsSingle<V> ? 23 : 52;
template <class V>
constexpr int kExponentBias = kIsSingle<V> ? 127 : 1023;
template <class V>
constexpr Element<V> kInfinity = Element<V>(__builtin_inf());
template <class V>
constexpr Element<V> kSmallestNormal = Element<V>(kIsSingle<V> ? 0x1p-126 : 0x1p-1022);
// From here up, every value is an integer.
template <class V>
constexpr Element<V> kFirstWithoutFraction = Element<V>(u64{1} << kFractionBits<V>);
template <class V>
constexpr Element<Unsigned<V>> kSignBit = u64{1} << (8 * kLaneBytes<V> - 1);

template <class V>
BRAZEN_INLINE Unsigned<V> bits_of(V x) {
  return bit_cast<Unsigned<V>>(x);
}

template <class V>
BRAZEN_INLINE V magnitude_of(V x) {
  return bit_cast<V>(bits_of(x) & (kSignBit<V> - 1));
}

// x, negated where `sign` has its sign bit set.
template <class V>
BRAZEN_INLINE V times_sign_of(V x, V sign) {
  return bit_cast<V>(bits_of(x) ^ (bits_of(sign) & kSignBit<V>));
}

template <class V>
BRAZEN_INLINE V copysign(V x, V sign) {
  return times_sign_of(magnitude_of(x), sign);
}

// a * b + c, rounded once if kHasFma.
template <class V>
BRAZEN_INLINE V multiply_add(V a, V b, V c) {
#if defined(__clang__)
#pragma clang fp contract(on)
  return a * b + c;
#elif defined(BRAZEN_NEON)
  if constexpr (kIsShort<V>) {
    return trim<V>(multiply_add(pad(a), pad(b), pad(c)));
  } else if constexpr (kIsSingle<V>) {
    return __builtin_aarch64_fmav4sf(a, b, c);
  } else {
    return __builtin_aarch64_fmav2df(a, b, c);
  }
#elif defined(BRAZEN_AVX2)
  if constexpr (kIsShort<V>) {
    return trim<V>(multiply_add(pad(a), pad(b), pad(c)));
#if defined(BRAZEN_AVX512)
  } else if constexpr (sizeof(V) == 64) {
    constexpr int kCurrentRounding = 4;
    if constexpr (kIsSingle<V>) {
      return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, kCurrentRounding);
    } else {
      return __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, kCurrentRounding);
    }
#endif
  } else if constexpr (kIsSingle<V> && sizeof(V) == 32) {
    return __builtin_ia32_vfmaddps256(a, b, c);
  } else if constexpr (kIsSingle<V>) {
    return __builtin_ia32_vfmaddps(a, b, c);
  } else if constexpr (sizeof(V) == 32) {
    return __builtin_ia32_vfmaddpd256(a, b, c);
  } else {
    return __builtin_ia32_vfmaddpd(a, b, c);
  }
#else
  return a * b + c;
#endif
}

template <class V>
BRAZEN_INLINE V sqrt(V x) {
  Padded<V> root;
#if defined(BRAZEN_NEON)
  BRAZEN_UNARY("fsqrt", root, x)
#else
  BRAZEN_UNARY("sqrt", root, x)
#endif
  return trim<V>(root);
}

// One instruction each. A NaN in x is kept; for a NaN limit or equal zeros, x86 returns x.
template <class V>
BRAZEN_INLINE V at_least(V x, V limit) {
  Padded<V> larger;
#if defined(BRAZEN_NEON)
  BRAZEN_BINARY("fmax", larger, limit, x)
#else
  BRAZEN_BINARY("max", larger, limit, x)
#endif
  return trim<V>(larger);
}

template <class V>
BRAZEN_INLINE V at_most(V x, V limit) {
  Padded<V> smaller;
#if defined(BRAZEN_NEON)
  BRAZEN_BINARY("fmin", smaller, limit, x)
#else
  BRAZEN_BINARY("min", smaller, limit, x)
#endif
  return trim<V>(smaller);
}

// Whether any lane of x is above `limit`. NaN is not.
template <class V>
BRAZEN_INLINE bool any_above(V x, f64 limit) {
#if defined(BRAZEN_AVX512)
  u32 lanes;
  if constexpr (kIsSingle<V>) {
    asm("vcmpgtps %2, %1, %0" : "=k"(lanes) : "v"(pad(x)), "v"(filled<Padded<V>>(limit)));
  } else {
    asm("vcmpgtpd %2, %1, %0" : "=k"(lanes) : "v"(pad(x)), "v"(filled<Padded<V>>(limit)));
  }
  return lanes != 0;
#else
  return any_set(x > Element<V>(limit));
#endif
}

// In the order of the x86 immediate.
enum class Rounding : u8 { kNearest, kDown, kUp, kTowardZero };

template <Rounding Mode, class V>
BRAZEN_INLINE V round_to_integer(V x) {
  Padded<V> whole;
#if defined(BRAZEN_AVX512)
  BRAZEN_X86("vrndscale", "%2, %1, %0", whole, "v"(pad(x)), "i"(8 + static_cast<int>(Mode)))
#elif defined(BRAZEN_AVX2)
  BRAZEN_X86("vround", "%2, %1, %0", whole, "x"(pad(x)), "i"(8 + static_cast<int>(Mode)))
#elif defined(BRAZEN_NEON)
  if constexpr (Mode == Rounding::kNearest) {
    BRAZEN_UNARY("frintn", whole, x)
  } else if constexpr (Mode == Rounding::kDown) {
    BRAZEN_UNARY("frintm", whole, x)
  } else if constexpr (Mode == Rounding::kUp) {
    BRAZEN_UNARY("frintp", whole, x)
  } else {
    BRAZEN_UNARY("frintz", whole, x)
  }
#else
  const V magnitude = magnitude_of(x);
  V nearest = (magnitude + kFirstWithoutFraction<V>)-kFirstWithoutFraction<V>;
  if constexpr (Mode == Rounding::kTowardZero)
    nearest = nearest > magnitude ? nearest - 1 : nearest;
  nearest = times_sign_of(nearest, x);
  if constexpr (Mode == Rounding::kDown) nearest = nearest > x ? nearest - 1 : nearest;
  if constexpr (Mode == Rounding::kUp) nearest = nearest < x ? nearest + 1 : nearest;
  whole = pad(magnitude < kFirstWithoutFraction<V> ? copysign(nearest, x) : x);
#endif
  return trim<V>(whole);
}

}  // namespace
}  // namespace brazen::prelude
