// Element-wise operations with NumPy's results. All are total, and integers wrap. The maths
// functions that are not here are CUDA's own, which it documents to be within 4 ULP of the rounded
// result.
#pragma once

#include "kernels/cuda/prelude/instructions.h"

namespace brazen::prelude {

#define BRAZEN_WRAPPING(name, symbol)                \
  template <class T>                                 \
  BRAZEN_INLINE T name(T a, T b) {                   \
    using Operand = Either<kIsFloat<T>, T, Word<T>>; \
    return T(Operand(a) symbol Operand(b));          \
  }
BRAZEN_WRAPPING(add, +)
BRAZEN_WRAPPING(subtract, -)
BRAZEN_WRAPPING(multiply, *)
BRAZEN_WRAPPING(divide, /)
BRAZEN_WRAPPING(bitwise_and, &)
BRAZEN_WRAPPING(bitwise_or, |)
BRAZEN_WRAPPING(bitwise_xor, ^)

#define BRAZEN_COMPARISON(name, symbol) \
  template <class T>                    \
  BRAZEN_INLINE bool name(T a, T b) {   \
    return a symbol b;                  \
  }
BRAZEN_COMPARISON(equal, ==)
BRAZEN_COMPARISON(not_equal, !=)
BRAZEN_COMPARISON(less, <)
BRAZEN_COMPARISON(less_equal, <=)

template <class T>
BRAZEN_INLINE T where(bool condition, T if_set, T if_clear) {
  return condition ? if_set : if_clear;
}

template <class T>
BRAZEN_INLINE Word<T> sign_mask() {
  return Word<T>(sign_bit()) << (8 * sizeof(T) - 32);
}

template <class T>
BRAZEN_INLINE T negative(T x) {
  if constexpr (kIsFloat<T>) {
    return bit_cast<T>(bit_cast<Word<T>>(x) ^ sign_mask<T>());
  } else {
    return subtract(T(0), x);
  }
}

template <class T>
BRAZEN_INLINE T abs(T x) {
  if constexpr (kIsFloat<T>) {
    return bit_cast<T>(bit_cast<Word<T>>(x) & ~sign_mask<T>());
  } else if constexpr (kIsSigned<T>) {
    return x < 0 ? negative(x) : x;
  } else {
    return x;
  }
}

// Both zeros give +0, and NaN gives NaN.
template <class T>
BRAZEN_INLINE T sign(T x) {
  return less(T(0), x) ? T(1) : less(x, T(0)) ? T(-1) : abs(x);
}

template <class T>
BRAZEN_INLINE T round(T x) {
  return ::rint(x);
}

template <class T>
BRAZEN_INLINE bool isnan(T x) {
  return not_equal(x, x);
}

template <class T>
BRAZEN_INLINE bool isinf(T x) {
  return abs(x) == highest<T>();
}

template <class T>
BRAZEN_INLINE bool isfinite(T x) {
  return abs(x) < highest<T>();
}

template <class T>
BRAZEN_INLINE bool signbit(T x) {
  return bit_cast<Word<T>>(x) >> (8 * sizeof(T) - 1) != 0;
}

// NaN propagates and -0 is below +0, so the order of operands does not matter.
template <class T>
BRAZEN_INLINE T maximum(T a, T b) {
  if constexpr (kIsFloat<T>) {
    if (a == b) return signbit(a) ? b : a;
  }
  return b < a || isnan(a) ? a : b;
}

template <class T>
BRAZEN_INLINE T minimum(T a, T b) {
  if constexpr (kIsFloat<T>) {
    if (a == b) return signbit(a) ? a : b;
  }
  return a < b || isnan(a) ? a : b;
}

template <class T>
BRAZEN_INLINE T bitwise_invert(T x) {
  return bitwise_xor(x, T(-1));
}

// A negative count, or one of at least the width, shifts every bit out.
template <class T>
BRAZEN_INLINE T bitwise_left_shift(T x, T count) {
  return Word<T>(count) < 8 * sizeof(T) ? T(Word<T>(x) << count) : T(0);
}

template <class T>
BRAZEN_INLINE T bitwise_right_shift(T x, T count) {
  if (Word<T>(count) < 8 * sizeof(T)) return x >> count;
  return less(x, T(0)) ? T(-1) : T(0);
}

// Whether the remainder of a truncating division lacks the divisor's sign.
template <class T>
BRAZEN_INLINE bool rounded_up(T rest, T divisor) {
  return less(divisor, T(0)) ? less(T(0), rest) : less(rest, T(0));
}

// Integer division by zero gives 0.
template <class T>
BRAZEN_INLINE T floor_divide(T a, T b) {
  if constexpr (kIsFloat<T>) {
    const T rest = ::fmod(a, b);
    const T nearly_whole = (a - rest) / b - T(rounded_up(rest, b));
    const T whole = ::floor(nearly_whole);
    if (b == 0 || isinf(a) || isinf(b)) return a / b;
    return ::copysign(nearly_whole - whole > T(0.5) ? whole + 1 : whole, a / b);
  } else {
    if (b == 0) return 0;
    if (kIsSigned<T> && b == T(-1)) return negative(a);  // the smallest integer would overflow
    return T(a / b - rounded_up(T(a % b), b));
  }
}

template <class T>
BRAZEN_INLINE T remainder(T a, T b) {
  if constexpr (kIsFloat<T>) {
    const T rest = ::fmod(a, b);
    return ::copysign(rounded_up(rest, b) ? rest + b : rest, b);
  } else {
    return b == 0 ? T(0) : subtract(a, multiply(floor_divide(a, b), b));
  }
}

// For integers, a negative exponent gives 0, except for the bases 1 and -1.
template <class T>
BRAZEN_INLINE T pow(T base, T exponent) {
  if constexpr (kIsFloat<T>) {
    return ::pow(base, exponent);
  } else {
    if (less(exponent, T(0))) return abs(base) != 1 ? T(0) : (exponent & 1) != 0 ? base : T(1);
    T power = 1;
    for (; exponent != 0; exponent >>= 1, base = multiply(base, base)) {
      if ((exponent & 1) != 0) power = multiply(power, base);
    }
    return power;
  }
}

// CUDA's float32 forms of these may be 4 ULP from the rounded result, so more from the exact one.
template <class T>
BRAZEN_INLINE T tan(T x) {
  return T(::tan(f64(x)));
}

template <class T>
BRAZEN_INLINE T acosh(T x) {
  return T(::acosh(f64(x)));
}

// Philox-2x32-10, as on the CPU.
template <int kWord>
BRAZEN_INLINE u32 philox(u32 first, u32 second, u32 key) {
  BRAZEN_UNROLL
  for (int round = 0; round < 10; ++round, key += 0x9e3779b9) {
    const u64 product = u64{first} * 0xd256d193;
    first = u32(product >> 32) ^ key ^ second;
    second = u32(product);
  }
  return kWord == 0 ? first : second;
}

BRAZEN_INLINE u32 philox_first(u32 first, u32 second, u32 key) {
  return philox<0>(first, second, key);
}
BRAZEN_INLINE u32 philox_second(u32 first, u32 second, u32 key) {
  return philox<1>(first, second, key);
}

// As in NumPy, a result near zero from a negative larger operand is accurate only to that
// operand's last place.
template <class T>
BRAZEN_INLINE T logaddexp(T a, T b) {
  const f64 larger = a > b ? a : b;
  const f64 smaller = a > b ? b : a;
  const f64 gap = a == b ? 0 : smaller - larger;
  // exp would magnify the rounding error of the gap.
  const f64 recovered = gap - smaller;
  const f64 lost = (smaller - (gap - recovered)) - (larger + recovered);
  const f64 ratio = ::exp(gap);
  return T(larger + ::log1p(isfinite(lost) ? ::fma(ratio, lost, ratio) : ratio));
}

}  // namespace brazen::prelude
