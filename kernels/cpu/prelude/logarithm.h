// log and its relatives. Each writes its argument as 2^exponent * mantissa and approximates the
// mantissa's logarithm. None branches.
#pragma once

#include "kernels/cpu/prelude/exponential.h"

namespace brazen::prelude {
namespace {

// The special cases are carried by either part, so that exponent + log2(mantissa) is always right:
// -inf for zero, inf for inf, NaN for NaN and for negative numbers.
template <class V>
struct LogarithmParts {
  V exponent;
  V mantissa;  // in [0.75, 1.5)
};

template <class V>
BRAZEN_INLINE LogarithmParts<V> split_exponent(V x) {
#if defined(BRAZEN_AVX512)
  Padded<V> mantissa;
  Padded<V> exponent;
  Padded<V> excess;
  BRAZEN_X86("vgetmant", "$15, %1, %0", mantissa, "v"(pad(x)))
  BRAZEN_UNARY("getexp", exponent, x)
  BRAZEN_UNARY("getexp", excess, mantissa)
  return {trim<V>(exponent - excess), trim<V>(mantissa)};
#else
  constexpr int kFraction = kFractionBits<V>;
  constexpr Element<V> kOffset = kFirstWithoutFraction<V> + kExponentBias<V>;
  const auto subnormal = x < kSmallestNormal<V>;
  const V normal = subnormal ? x * kFirstWithoutFraction<V> : x;
  const auto moved = bits_of(normal) + (bits_of(filled<V>(1)) - bits_of(filled<V>(0.75)));
  const auto fraction = moved & Element<Unsigned<V>>((u64{1} << kFraction) - 1);
  const auto field = (moved >> kFraction) | bits_of(filled<V>(kFirstWithoutFraction<V>));
  V exponent =
      bit_cast<V>(field) - (subnormal ? filled<V>(kOffset + kFraction) : filled<V>(kOffset));
  exponent = x < kInfinity<V> ? exponent : x;
  exponent = x == 0 ? filled<V>(-kInfinity<V>) : exponent;
  return {bit_cast<V>(bits_of(exponent) | bits_of(x < 0)),
          bit_cast<V>(fraction + bits_of(filled<V>(0.75)))};
#endif
}

template <class V>
BRAZEN_INLINE V log_of_mantissa(V mantissa) {
  const V f = mantissa - 1;
  if constexpr (kIsSingle<V>) {
    const V tail = polynomial(f, 0.054172337, -0.12069939, 0.14983028, -0.16822092, 0.19977106,
                              -0.24993494, 0.3333355, -0.5000006);
    return multiply_add(tail, f * f, f);
  } else {
    // 2 atanh(s) takes a third of the terms. 2s is rewritten as f - s f, whose main term is exact.
    const V s = f / (mantissa + 1);
    const V square = s * s;
    const V tail = polynomial(square, 0.15368239895332822, 0.1525018161608652, 0.18186356462197317,
                              0.22222138490461602, 0.2857142939545256, 0.39999999996160535,
                              0.6666666666667271);
    return multiply_add(s, multiply_add(tail, square, -f), f);
  }
}

template <class V>
BRAZEN_INLINE V log(V x) {
  const auto parts = split_exponent(x);
  return multiply_add(parts.exponent, filled<V>(kLn2), log_of_mantissa(parts.mantissa));
}

template <class V>
BRAZEN_INLINE V log2(V x) {
  const auto parts = split_exponent(x);
  return multiply_add(log_of_mantissa(parts.mantissa), filled<V>(kLog2E), parts.exponent);
}

// log10(2) comes in two parts so that powers of ten give whole numbers. Both are positive, so an
// infinite exponent stays infinite.
template <class V>
BRAZEN_INLINE V log10(V x) {
  const auto parts = split_exponent(x);
  constexpr f64 kLog10E = 0x1.bcb7b1526e50ep-2;
  constexpr f64 kLog10ELow = kIsSingle<V> ? kLog10E - f32(kLog10E) : 0x1.95355baaafad3p-57;
  const V natural = log_of_mantissa(parts.mantissa);
  const V low = multiply_add(natural, filled<V>(kLog10ELow),
                             parts.exponent * Element<V>(0x1.3509f79fef312p-18));
  const V high = parts.exponent * Element<V>(0x1.344p-2);
  // Just below 0.75 the two terms cancel, and must meet before anything else is rounded.
  const V cancelled = multiply_add(natural, filled<V>(kLog10E), high) + low;
  return parts.exponent == -1 ? cancelled : high + multiply_add(natural, filled<V>(kLog10E), low);
}

// log(1 + x) is exponent * ln 2 + high + low.
template <class V>
struct Log1pTerms {
  V exponent;
  V high;
  V low;
};

template <class V>
BRAZEN_INLINE Log1pTerms<V> log1p_terms(V x) {
  const V sum = x + 1;
  const auto parts = split_exponent(sum);
  // What rounding the sum lost, times the derivative. It is NaN only at the ends of the domain.
  const V lost = (x - (sum - 1)) / sum;
  return {parts.exponent, log_of_mantissa(parts.mantissa), is_number(lost) ? lost : V{}};
}

// log(1 + x) + doublings * ln 2.
template <class V>
BRAZEN_INLINE V log1p_doubled(V x, V doublings) {
  const auto [exponent, high, low] = log1p_terms(x);
  return multiply_add(exponent + doublings, filled<V>(kLn2), high + low);
}

template <class V>
BRAZEN_INLINE V log1p(V x) {
  return x == 0 ? x : log1p_doubled(x, -V{});
}

// Past 2^60 the square may overflow, and asinh x and acosh x are both log 2x.
template <class V>
BRAZEN_INLINE V log1p_unless_huge(V x, V argument) {
  const auto huge = x > Element<V>(0x1p60);
  return log1p_doubled(huge ? x : argument, huge ? filled<V>(1) : V{});
}

template <class V>
BRAZEN_INLINE V asinh(V x) {
  const V magnitude = magnitude_of(x);
  const V root = sqrt(multiply_add(x, x, filled<V>(1)));
  return times_sign_of(log1p_unless_huge(magnitude, magnitude + x * x / (root + 1)), x);
}

template <class V>
BRAZEN_INLINE V acosh(V x) {
  const V excess = x - 1;
  const V root = sqrt(multiply_add(excess, excess, excess + excess));
  return x < 1 ? filled<V>(__builtin_nan("")) : log1p_unless_huge(x, excess + root);
}

template <class V>
BRAZEN_INLINE V atanh(V x) {
  const V magnitude = magnitude_of(x);
  const V twice = log1p_doubled((magnitude + magnitude) / (1 - magnitude), -V{});
  return times_sign_of(twice * Element<V>(0.5), x);
}

// As in NumPy, a result near zero from a negative larger operand is accurate only to that
// operand's last place.
template <class V>
BRAZEN_INLINE V logaddexp(V a, V b) {
  const V larger = a > b ? a : b;
  const V smaller = a > b ? b : a;
  const V gap = smaller - larger;
  // exp would magnify the rounding error of the gap.
  const V recovered = gap - smaller;
  const V lost = (smaller - (gap - recovered)) - (larger + recovered);
  constexpr Element<V> kLimit = kIsSingle<V> ? -105 : -746;
  const auto parts = reduce_by_ln2(at_least(gap, filled<V>(kLimit)));
  const V ratio =
      scale(1 + reduced_expm1(gap > kLimit ? parts.r + lost : parts.r), parts.n, parts.shifted);
  const auto [exponent, high, low] = log1p_terms(a == b ? filled<V>(1) : ratio);
  const V logarithm = Element<V>(kLn2) * exponent + (high + low);
  // Where `high` leads, `larger` may cancel much of it, so the two meet before any rounding.
  return exponent == 0 ? (larger + high) + low : larger + logarithm;
}

}  // namespace
}  // namespace brazen::prelude
