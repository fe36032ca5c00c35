// The circular functions and their inverses.
#pragma once

#include "kernels/cpu/prelude/host.h"
#include "kernels/cpu/prelude/polynomial.h"

namespace brazen::prelude {
namespace {

[[maybe_unused]] constexpr f64 kPi = 0x1.921fb54442d18p+1;

// Up to here, subtract_pi_times is accurate even for the floats closest to a multiple of pi / 2.
template <class V>
constexpr f64 kLargestReducible = kIsSingle<V> || !kHasFma ? 0x1p18 : 0x1p32;

// x - n pi, where 2n is an integer and the result is small. Pi comes in parts, and each product
// is exact: by fusing, or else because the part is short.
template <class V>
BRAZEN_INLINE V subtract_pi_times(V x, V n) {
  if constexpr (kHasFma) {
    x = multiply_add(n, filled<V>(-kPi), x);
    x = multiply_add(n, filled<V>(kIsSingle<V> ? 0x1.777a5cp-24 : -0x1.1a62633145c07p-53), x);
    return multiply_add(n, filled<V>(kIsSingle<V> ? 0x1.ee59dap-49 : 0x1.f1976b7ed8fbcp-109), x);
  } else if constexpr (kIsSingle<V>) {
    using Wide = Like<f64, V>;
    const Wide turns = __builtin_convertvector(n, Wide);
    const Wide rough = __builtin_convertvector(x, Wide) - turns * 0x1.921fb544p+1;
    return __builtin_convertvector(rough - turns * 0x1.0b4611a626331p-33, V);
  } else {
    x = (x - n * 0x1.921fb544p+1) - n * 0x1.0b4611a6p-33;
    return (x - n * 0x1.3198a2ep-68) - n * 0x1.b839a252049c1p-103;
  }
}

// What rounding cost r = subtract_pi_times(x, n). Zero for small r, where this cannot tell.
template <class V>
BRAZEN_INLINE V reduction_error(V x, V n, V r) {
  if constexpr (!kHasFma && kIsSingle<V>) return V{};
  constexpr f64 kHead = kHasFma ? kPi : 0x1.921fb544p+1;
  constexpr f64 kRest = !kHasFma       ? 0x1.0b4611a626331p-33
                        : kIsSingle<V> ? -0x1.777a5cp-24
                                       : 0x1.1a62633145c07p-53;
  const V error = multiply_add(n, filled<V>(-kRest), multiply_add(n, filled<V>(-kHead), x) - r);
  return magnitude_of(r) > Element<V>(0.125) ? error : V{};
}

template <class V>
[[gnu::noinline, gnu::cold]] V replace_irreducible(V x, V result, f64 (*function)(f64)) {
  for (int lane = 0; lane < kLanesOf<V>; ++lane) {
    if (__builtin_fabs(x[lane]) > kLargestReducible<V>)
      result[lane] = Element<V>(function(x[lane]));
  }
  return result;
}

template <class V>
BRAZEN_INLINE V with_huge_arguments(V x, V result, f64 (*HostTable::*function)(f64)) {
  if (__builtin_expect(any_above(magnitude_of(x), kLargestReducible<V>), 0)) {
    return replace_irreducible(x, result, brazen_host->*function);
  }
  return result;
}

// For |r| <= pi / 2. The peak must be 1 and never above. For float32 with FMA, the first
// coefficient is nudged until that holds for every r; elsewhere the result is clamped.
template <class V>
BRAZEN_INLINE V reduced_sin(V r) {
  const V square = r * r;
  V tail;
  if constexpr (kIsSingle<V>) {
    tail = polynomial(square, kHasFma ? 2.6043335e-06 : 2.6045336e-06, -0.00019809222, 0.008333065,
                      -0.1666666);
  } else {
    tail = polynomial(square, 2.721457592874251e-15, -7.643022465213158e-13, 1.6058941099182274e-10,
                      -2.505210690587229e-08, 2.755731921157974e-06, -0.00019841269841212506,
                      0.008333333333333207, -0.16666666666666666);
  }
  const V sine = multiply_add(tail, square * r, r);
  if constexpr (kHasFma && kIsSingle<V>) return sine;
  return at_most(at_least(sine, filled<V>(-1)), filled<V>(1));
}

// The sign bit is set where the integer held in `shifted` is odd.
template <class V>
BRAZEN_INLINE Unsigned<V> sign_if_odd(V shifted) {
  return bits_of(shifted) << (8 * kLaneBytes<V> - 1);
}

template <class V>
BRAZEN_INLINE V sin(V x) {
  const V magnitude = magnitude_of(x);
  const V shifted = multiply_add(magnitude, filled<V>(1 / kPi), filled<V>(kShifter<V>));
  const V sine = reduced_sin(subtract_pi_times(magnitude, shifted - kShifter<V>));
  const V result = times_sign_of(bit_cast<V>(bits_of(sine) ^ sign_if_odd(shifted)), x);
  return with_huge_arguments(x, result, &HostTable::sin);
}

// cos x = (-1)^n sin(x - (n - 1/2) pi)
template <class V>
BRAZEN_INLINE V cos(V x) {
  const V magnitude = magnitude_of(x);
  const V shifted = multiply_add(magnitude, filled<V>(1 / kPi), filled<V>(0.5)) + kShifter<V>;
  const V sine = reduced_sin(subtract_pi_times(magnitude, shifted - kShifter<V> - Element<V>(0.5)));
  const V result = bit_cast<V>(bits_of(sine) ^ sign_if_odd(shifted));
  return with_huge_arguments(x, result, &HostTable::cos);
}

template <class V>
BRAZEN_INLINE V tan(V x) {
  const V magnitude = magnitude_of(x);
  const V shifted = multiply_add(magnitude, filled<V>(2 / kPi), filled<V>(kShifter<V>));
  const V n = Element<V>(0.5) * (shifted - kShifter<V>);
  const V r = subtract_pi_times(magnitude, n);
  const V square = r * r;
  V sine;
  V cosine;
  if constexpr (kIsSingle<V>) {
    sine = polynomial(square, -0.00019506023, 0.008332098, -0.16666654);
    cosine = polynomial(square, 2.441208e-05, -0.001388713, 0.04166664, -0.5);
  } else {
    sine =
        polynomial(square, 1.5896736691905085e-10, -2.5050757570550328e-08, 2.755731369232602e-06,
                   -0.00019841269829824377, 0.008333333333322463, -0.16666666666666632);
    cosine =
        polynomial(square, -1.1358649249068054e-11, 2.0875703692512215e-09, -2.755731420651968e-07,
                   2.480158728897437e-05, -0.0013888888888873316, 0.041666666666666595, -0.5);
  }
  const V error = reduction_error(magnitude, n, r);
  sine = r + multiply_add(sine, square * r, error);
  cosine = 1 + multiply_add(cosine, square, -error * r);
  const auto odd = (bits_of(shifted) & 1) != 0;
  const V result = times_sign_of((odd ? -cosine : sine) / (odd ? sine : cosine), x);
  return with_huge_arguments(x, result, &HostTable::tan);
}

// asin(magnitude) up to 1/2, and acos(magnitude) / 2 = asin(sqrt((1 - magnitude) / 2)) above.
// The smaller of the two candidate arguments is always the one wanted.
template <class V>
BRAZEN_INLINE V reduced_asin(V magnitude) {
  const V folded = multiply_add(magnitude, filled<V>(-0.5), filled<V>(0.5));
  const V square = at_most(magnitude * magnitude, folded);
  const V r = at_most(sqrt(folded), magnitude);
  V tail;
  if constexpr (kIsSingle<V>) {
    tail = polynomial(square, 0.042211816, 0.024152089, 0.04547604, 0.07495252, 0.16666754);
  } else {
    tail = polynomial(square, 0.031958795189204386, -0.016293777311434512, 0.019573683371710317,
                      0.006510948752342894, 0.012173253572556775, 0.013884603030113001,
                      0.017359770569875862, 0.02237175356509319, 0.030381959329163287,
                      0.044642856823545594, 0.07500000000342943, 0.16666666666665383);
  }
  return multiply_add(tail * square, r, r);
}

template <class V>
BRAZEN_INLINE V asin(V x) {
  const V magnitude = magnitude_of(x);
  const V angle = reduced_asin(magnitude);
  const V unfolded = multiply_add(angle, filled<V>(-2), filled<V>(kPi / 2));
  return times_sign_of(magnitude > Element<V>(0.5) ? unfolded : angle, x);
}

template <class V>
BRAZEN_INLINE V acos(V x) {
  const V magnitude = magnitude_of(x);
  const V angle = times_sign_of(reduced_asin(magnitude), x);
  const V unfolded = multiply_add(angle, filled<V>(2), x < 0 ? filled<V>(kPi) : V{});
  return magnitude > Element<V>(0.5) ? unfolded : Element<V>(kPi / 2) - angle;
}

// For r in [0, 1].
template <class V>
BRAZEN_INLINE V reduced_atan(V r) {
  const V square = r * r;
  V tail;
  if constexpr (kIsSingle<V>) {
    tail = polynomial(square, 0.0029202201, -0.016366042, 0.04320879, -0.075519525, 0.1066588,
                      -0.14211023, 0.19993769, -0.33333153);
  } else {
    // The last terms stay out of the two-chain evaluation, whose halves cancel near 1.
    tail = polynomial(
        square, 1.3229387755837794e-05, -0.00015220516633377633, 0.0008315327155548937,
        -0.0028855355522533505, 0.007197745594661434, -0.013902384575610334, 0.021986875042130382,
        -0.029905583472374157, 0.03664305726745673, -0.04219238590249371, 0.04722346494531441,
        -0.052535262476323986, 0.058805296937938095, -0.0666640440545764, 0.07692279886950563,
        -0.09090907007657185, 0.11111111007336166, -0.14285714282588);
    tail = multiply_add(tail, square, filled<V>(0.1999999999995175));
    tail = multiply_add(tail, square, filled<V>(-0.3333333333333307));
  }
  return multiply_add(tail, square * r, r);
}

template <class V>
BRAZEN_INLINE V atan(V x) {
  const V magnitude = magnitude_of(x);
  const V angle = reduced_atan(at_most(1 / magnitude, magnitude));
  return times_sign_of(magnitude > 1 ? Element<V>(kPi / 2) - angle : angle, x);
}

template <class V>
BRAZEN_INLINE V atan2(V y, V x) {
  const V rise = magnitude_of(y);
  const V run = magnitude_of(x);
  const auto steep = rise > run;
  const V ratio = (steep ? run : rise) / (steep ? rise : run);
  // Two zeros or two infinities have no ratio.
  V angle = rise == run ? (rise == 0 ? V{} : filled<V>(kPi / 4)) : reduced_atan(ratio);
  const auto leftward = bit_cast<Signed<V>>(x) < 0;
  angle = times_sign_of(angle, x);
  angle = steep ? Element<V>(kPi / 2) - angle : (leftward ? Element<V>(kPi) + angle : angle);
  return times_sign_of(angle, y);
}

}  // namespace
}  // namespace brazen::prelude
