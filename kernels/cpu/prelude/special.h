// pow, erf, lgamma and hypot.
#pragma once

#include "kernels/cpu/prelude/host.h"
#include "kernels/cpu/prelude/logarithm.h"

namespace brazen::prelude {
namespace {

// a * b - product, where `product` is a * b or close to it.
template <class V>
BRAZEN_INLINE V product_error(V a, V b, V product) {
  if constexpr (kHasFma) {
    return multiply_add(a, b, -product);
  } else {
    constexpr auto kUpperHalf = ~Element<Unsigned<V>>(0) << (kFractionBits<V> / 2 + 1);
    const V a_high = bit_cast<V>(bits_of(a) & kUpperHalf);
    const V b_high = bit_cast<V>(bits_of(b) & kUpperHalf);
    const V a_low = a - a_high;
    const V b_low = b - b_high;
    return (((a_high * b_high - product) + a_high * b_low) + a_low * b_high) + a_low * b_low;
  }
}

// A number held as the sum of two floats.
template <class V>
struct Extended {
  V high;
  V low;
};

// Exact if `larger` is zero or has the greater exponent.
template <class V>
BRAZEN_INLINE Extended<V> exact_sum(V larger, V smaller) {
  const V sum = larger + smaller;
  return {sum, (larger - sum) + smaller};
}

// pow magnifies the error of this logarithm by up to 745, so it carries a dozen extra bits:
// log m = 2s + s^3 (2/3 + s^2 P(s^2)), with s = (m - 1) / (m + 1).
template <class V>
BRAZEN_INLINE Extended<V> extended_log(V x) {
  const auto parts = split_exponent(x);
  const V f = parts.mantissa - 1;
  const V inverse = 1 / (parts.mantissa + 1);
  const V s = f * inverse;
  const V s_low = product_error(s, f, multiply_add(s, filled<V>(-2), f)) * -inverse;

  const V square = s * s;
  const V cube = square * s;
  const V cube_low = multiply_add(product_error(s, s, square), s, product_error(square, s, cube));
  V tail;
  if constexpr (kIsSingle<V>) {
    tail = polynomial(square, 0.23871723, 0.2852566, 0.4000039);
  } else {
    tail = polynomial(square, 0.1257127011219881, 0.1159238666204943, 0.13341142497797615,
                      0.1538440672001763, 0.1818182152472473, 0.22222222191259614,
                      0.2857142857157728, 0.39999999999999725);
  }
  constexpr f64 kTwoThirdsLow = kIsSingle<V> ? 2.0 / 3 - f32(2.0 / 3) : 0x1.5555555555555p-55;
  const auto factor =
      exact_sum(filled<V>(2.0 / 3), multiply_add(tail, square, filled<V>(kTwoThirdsLow)));
  const V term = cube * factor.high;
  V low = multiply_add(cube, factor.low, product_error(cube, factor.high, term));
  low = multiply_add(cube_low, factor.high, low);
  low = multiply_add(s_low, polynomial(square, 2, 2, 2), low);  // the derivative, 2 / (1 - s^2)

  const auto mantissa_log = exact_sum(s + s, term);
  const auto total = exact_sum(parts.exponent * kLn2High<V>, mantissa_log.high);
  low += mantissa_log.low + total.low;
  return {total.high, multiply_add(parts.exponent, filled<V>(kLn2Low<V>), low)};
}

// Accurate enough that a power which is exactly representable, such as 3^4, comes out exact.
template <class V>
BRAZEN_INLINE V positive_pow(V x, V y) {
  constexpr Element<V> kLimit = kIsSingle<V> ? 105 : 746;
  const auto logarithm = extended_log(x);
  const V product = y * logarithm.high;
  const V product_low = multiply_add(y, logarithm.low, product_error(y, logarithm.high, product));
  const V limited = clamp(product, -kLimit, kLimit);

  const auto parts = reduce_by_ln2(limited);
  const V r_high = multiply_add(parts.n, filled<V>(-kLn2High<V>), limited);
  const V r_low =
      multiply_add(parts.n, filled<V>(-kLn2Low<V>), limited == product ? product_low : V{});
  const V r = r_high + r_low;
  const auto linear = exact_sum(filled<V>(1), r_high);
  const V rest = multiply_add(exp_curvature(r), r * r, linear.low + r_low);
  return scale(linear.high + rest, parts.n, parts.shifted);
}

template <class V>
BRAZEN_INLINE V float_pow(V x, V y) {
  const V magnitude = magnitude_of(x);
  const V power = ((magnitude == 1) | (y == 0)) ? filled<V>(1) : positive_pow(magnitude, y);
  const V whole = round_to_integer<Rounding::kNearest>(y);
  const V half = y * Element<V>(0.5);
  const V signed_power =
      round_to_integer<Rounding::kNearest>(half) == half ? power : times_sign_of(power, x);
  const V root = ((x < 0) & (magnitude < kInfinity<V>)) ? filled<V>(__builtin_nan("")) : power;
  return whole == y ? signed_power : root;
}

// Wraps. A negative exponent gives 0, except for the bases 1 and -1.
template <class V>
BRAZEN_INLINE V integer_pow(V base, V exponent) {
  using U = Unsigned<V>;
  U power = filled<U>(1);
  U factor = bit_cast<U>(base);
  U remaining = bit_cast<U>(exponent);
  if constexpr (kIsSigned<V>) {
    remaining = exponent < 0 ? remaining & 1 : remaining;
    power = ((exponent < 0) & (base != 1) & (base != -1)) ? U{} : power;
  }
  for (; any_set(remaining != 0); remaining >>= 1) {
    power = (remaining & 1) != 0 ? power * factor : power;
    factor *= factor;
  }
  return bit_cast<V>(power);
}

template <class V>
BRAZEN_INLINE V pow(V x, V y) {
  if constexpr (kIsFloat<V>) {
    return float_pow(x, y);
  } else {
    return trim<V>(integer_pow(pad(x), pad(y)));
  }
}

// Lane by lane: it has two zeros between each pair of negative integers, and libm knows them all.
template <class V>
[[gnu::noinline]] V lgamma(V x) {
  for (int lane = 0; lane < kLanesOf<V>; ++lane) x[lane] = Element<V>(brazen_host->lgamma(x[lane]));
  return x;
}

// Above 1, the eighth root of 1 - erf is tame enough for a polynomial, and three squarings cost
// less than the usual exp.
template <class V>
BRAZEN_INLINE V erf(V x) {
  const V magnitude = at_most(magnitude_of(x), filled<V>(kIsSingle<V> ? 4 : 6));
  const V square = magnitude * magnitude;
  V inner;
  V root;
  if constexpr (kIsSingle<V>) {
    inner = polynomial(square, -0.00056312163, 0.004917484, -0.026711227, 0.11280175, -0.37612325,
                       0.12837912);
    root = polynomial(magnitude - 1, 0.00014468507, -0.0015477844, 0.0027885244, 0.01865537,
                      -0.040449485, -0.26177913, 0.7935802);
  } else {
    inner =
        polynomial(square, -7.59075329360917e-10, 1.3609102614076094e-08, -1.6182592381071037e-07,
                   1.6444014337234533e-06, -1.4924458300670361e-05, 0.00012055280301644676,
                   -0.0008548325484438775, 0.005223977596838982, -0.0268661706419839,
                   0.11283791670937163, -0.3761263890318335, 0.12837916709551256);
    root = polynomial(magnitude - 1, 1.6675519265825106e-13, -4.580379816219196e-12,
                      5.828319885276071e-11, -4.6176985576359547e-10, 2.5638725339589886e-09,
                      -1.0102100630543061e-08, 2.3263963965857595e-08, 1.2829646155865294e-09,
                      -1.1136543000445837e-07, -6.146605488483171e-08, -4.508563878433949e-06,
                      5.085405102059511e-05, -2.53136189375147e-05, -0.001293595620672139,
                      0.00260354714502572, 0.018718144270364105, -0.04045750261143155,
                      -0.2617790418255886, 0.7935801874438461);
  }
  root *= root;
  root *= root;
  const V outer = multiply_add(-root, root, filled<V>(1));
  return times_sign_of(magnitude < 1 ? multiply_add(inner, magnitude, magnitude) : outer, x);
}

template <class V>
BRAZEN_INLINE V hypot(V x, V y) {
  // Extreme operands are scaled by a power of two, so that their squares stay in range.
  constexpr Element<V> kLarge = Element<V>(kIsSingle<V> ? 0x1p50 : 0x1p400);
  constexpr Element<V> kStep = Element<V>(kIsSingle<V> ? 0x1p100 : 0x1p700);
  const V a = magnitude_of(x);
  const V b = magnitude_of(y);
  const auto large = at_least(a, b) > kLarge;
  const auto small = at_least(a, b) < 1 / kLarge;
  const V inward = large ? filled<V>(1 / kStep) : small ? filled<V>(kStep) : filled<V>(1);
  const V outward = large ? filled<V>(kStep) : small ? filled<V>(1 / kStep) : filled<V>(1);
  const V length =
      sqrt(multiply_add(a * inward, a * inward, (b * inward) * (b * inward))) * outward;
  return ((a == kInfinity<V>) | (b == kInfinity<V>)) ? filled<V>(kInfinity<V>) : length;
}

}  // namespace
}  // namespace brazen::prelude
