// exp and its relatives. Each writes its argument as n ln 2 + r, with an integer n and a small r,
// and approximates a function of r. None branches.
#pragma once

#include "kernels/cpu/prelude/polynomial.h"

namespace brazen::prelude {
namespace {

// n is found as n + kExponentShifter, whose low bits are the exponent field of 2^n.
template <class V>
constexpr Element<V> kExponentShifter = kShifter<V> + kExponentBias<V>;

// 2^(n + Offset), which must be normal.
template <int Offset, class V>
BRAZEN_INLINE V power_of_two(V shifted) {
  return bit_cast<V>((bits_of(shifted) + Element<Unsigned<V>>(Offset)) << kFractionBits<V>);
}

// value * 2^n with one rounding. Without AVX-512, n must be within twice the exponent range.
template <class V>
BRAZEN_INLINE V scale(V value, [[maybe_unused]] V n, [[maybe_unused]] V shifted) {
#if defined(BRAZEN_AVX512)
  Padded<V> scaled;
  BRAZEN_BINARY("scalef", scaled, value, n)
  return trim<V>(scaled);
#else
  const auto both = bits_of(shifted) + kExponentBias<V>;
  const auto one = both >> 1;
  return value * bit_cast<V>(one << kFractionBits<V>) *
         bit_cast<V>((both - one) << kFractionBits<V>);
#endif
}

template <class V>
BRAZEN_INLINE V clamp(V x, f64 low, f64 high) {
  return at_most(at_least(x, filled<V>(low)), filled<V>(high));
}

// `scale` with AVX-512 takes any n, NaN included, so one instruction on the remainder can stand in
// for two on the argument: it only has to keep the polynomial positive and finite.
template <class V>
BRAZEN_INLINE V limit_argument(V x, [[maybe_unused]] f64 limit) {
#if defined(BRAZEN_AVX512)
  return x;
#else
  return clamp(x, -limit, limit);
#endif
}

template <class V>
BRAZEN_INLINE V limit_remainder(V r) {
#if defined(BRAZEN_AVX512)
  Padded<V> limited;
  BRAZEN_X86("vrange", "$2, %2, %1, %0", limited, "v"(pad(r)), "v"(filled<Padded<V>>(1)))
  return trim<V>(limited);
#else
  return r;
#endif
}

template <class V>
struct ExponentialParts {
  V shifted;  // n + kExponentShifter
  V n;
  V r;  // at most ln 2 / 2 in magnitude
};

template <class V>
BRAZEN_INLINE ExponentialParts<V> reduce_by_ln2(V x) {
  const V shifted = multiply_add(x, filled<V>(kLog2E), filled<V>(kExponentShifter<V>));
  const V n = shifted - kExponentShifter<V>;
  const V rough = multiply_add(n, filled<V>(-kLn2High<V>), x);
  return {shifted, n, multiply_add(n, filled<V>(-kLn2Low<V>), rough)};
}

template <class V>
BRAZEN_INLINE V exp(V x) {
  const auto parts = reduce_by_ln2(limit_argument(x, kIsSingle<V> ? 105 : 746));
  const V r = limit_remainder(parts.r);
  V slope;
  if constexpr (kIsSingle<V>) {
    slope = polynomial(r, 0.00828969, 0.04189825, 0.16667649, 0.49999148, 0.9999997);
  } else {
    slope = polynomial(r, 2.5005531462239258e-08, 2.763034663456815e-07, 2.7557565640931587e-06,
                       2.4801492794384453e-05, 0.00019841269535664745, 0.001388888894399872,
                       0.00833333333347669, 0.04166666666652805, 0.16666666666666452,
                       0.5000000000000011, 1.0);
  }
  return scale(multiply_add(slope, r, filled<V>(1)), parts.n, parts.shifted);
}

template <class V>
BRAZEN_INLINE V exp2(V x) {
  x = limit_argument(x, kIsSingle<V> ? 151 : 1076);
  const V shifted = x + kExponentShifter<V>;
  const V n = shifted - kExponentShifter<V>;
  const V r = limit_remainder(x - n);
  V slope;
  if constexpr (kIsSingle<V>) {
    slope =
        polynomial(r, 0.00015326473, 0.0013390807, 0.009618506, 0.0555036, 0.24022648, 0.6931472);
  } else {
    slope = polynomial(r, 4.438839951857266e-10, 7.07323385737847e-09, 1.0178160189893256e-07,
                       1.3215438831138383e-06, 1.5252733633670178e-05, 0.00015403530449045307,
                       0.0013333558146546535, 0.009618129107601599, 0.05550410866482172,
                       0.24022650695910108, 0.6931471805599453);
  }
  return scale(multiply_add(slope, r, filled<V>(1)), n, shifted);
}

// (e^r - 1 - r) / r^2 for a reduced r.
template <class V>
BRAZEN_INLINE V exp_curvature(V r) {
  if constexpr (kIsSingle<V>) {
    return polynomial(r, 0.0013870706, 0.008366273, 0.041667435, 0.16666546, 0.49999997);
  } else {
    return polynomial(r, 2.5062376444104976e-08, 2.7626026262761294e-07, 2.7557375694549443e-06,
                      2.480150528422975e-05, 0.00019841269762032573, 0.001388888893163317,
                      0.008333333333364642, 0.04166666666657571, 0.1666666666666664,
                      0.5000000000000006);
  }
}

template <class V>
BRAZEN_INLINE V reduced_expm1(V r) {
  return multiply_add(exp_curvature(r), r * r, r);
}

// For functions that return a tiny argument unchanged, sign and subnormal bits included.
template <class V>
BRAZEN_INLINE V unless_tiny(V x, V result) {
  return magnitude_of(x) < Element<V>(0x1p-60) ? x : result;
}

template <class V>
BRAZEN_INLINE V expm1(V x) {
  const auto parts = reduce_by_ln2(clamp(x, -40, kIsSingle<V> ? 89 : 710));
  // 2^n itself can overflow where the result does not.
  const V half_power = power_of_two<-1>(parts.shifted);
  const V half = multiply_add(half_power, reduced_expm1(parts.r), half_power - Element<V>(0.5));
  return unless_tiny(x, half + half);
}

// (e^|x| + Sign * e^-|x|) / 2. The powers of two are combined first, so small x does not cancel.
template <int Sign, class V>
BRAZEN_INLINE V hyperbolic(V x) {
  const auto parts =
      reduce_by_ln2(at_most(magnitude_of(x), filled<V>(kIsSingle<V> ? 89.5 : 710.6)));
  const V rising = power_of_two<-3>(parts.shifted);
  const V negated = kExponentShifter<V> - at_most(parts.n, filled<V>(60));
  const V falling = power_of_two<-3>(negated) * Sign;
  const V rest = multiply_add(rising, reduced_expm1(parts.r), falling * reduced_expm1(-parts.r));
  return ((rising + falling) + rest) * 4;
}

template <class V>
BRAZEN_INLINE V sinh(V x) {
  return unless_tiny(x, times_sign_of(hyperbolic<-1>(x), x));
}

template <class V>
BRAZEN_INLINE V cosh(V x) {
  return hyperbolic<1>(x);
}

// With |x| = n ln 2 / 2 + r, the addition formula needs only tanh r and
// tanh(n ln 2 / 2) = (2^n - 1) / (2^n + 1).
template <class V>
BRAZEN_INLINE V tanh(V x) {
  const V magnitude = at_most(magnitude_of(x), filled<V>(20));
  const V shifted = multiply_add(magnitude, filled<V>(2 * kLog2E), filled<V>(kExponentShifter<V>));
  const V r = multiply_add(shifted - kExponentShifter<V>, filled<V>(-kLn2 / 2), magnitude);
  const V square = r * r;
  V tail;
  if constexpr (kIsSingle<V>) {
    tail = polynomial(square, -0.05271649, 0.13331145, -0.33333322);
  } else {
    tail = polynomial(square, 0.003444606308656056, -0.008857290063906453, 0.0218693701562881,
                      -0.05396825277449739, 0.13333333332779349, -0.33333333333332477);
  }
  const V small = multiply_add(tail, square * r, r);
  const V below = power_of_two<0>(shifted) - 1;
  const V above = power_of_two<0>(shifted) + 1;
  return times_sign_of(multiply_add(above, small, below) / multiply_add(below, small, above), x);
}

}  // namespace
}  // namespace brazen::prelude
