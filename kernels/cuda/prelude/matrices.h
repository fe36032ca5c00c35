// What goes before and after a factorisation. An element is kParts floats of type F.
#pragma once

#include "kernels/cuda/prelude/arithmetic.h"

namespace brazen::prelude {

BRAZEN_INLINE void clear_status(i64 item, i32* statuses) { statuses[item] = 0; }

// `to` is matrices of `lines` lines of `length` elements, and `from` has `size` elements for each.
// Element j of line i is zero unless j - i is from `least` to `most` and i is below `present`. A
// null `from` is all ones.
template <class F, int kParts>
BRAZEN_INLINE void arrange(i64 item, F* to, i64 lines, i64 length, const F* from, i64 size,
                           i64 line_step, i64 step, i64 least, i64 most, i64 present) {
  const i64 line = item / length % lines;
  const i64 within = item % length;
  const bool is_kept = within - line >= least && within - line <= most && line < present;
  const i64 source = item / length / lines * size + line * line_step + within * step;
  for (int part = 0; part < kParts; ++part) {
    to[item * kParts + part] = !is_kept          ? F(0)
                               : from == nullptr ? F(part == 0)
                                                 : from[source * kParts + part];
  }
}

// Every thread that writes a status writes the same one.
template <class F, int kParts>
BRAZEN_INLINE void note_not_finite(i64 item, i32* statuses, const F* values, i64 size) {
  if (!isfinite(values[item * kParts]) || !isfinite(values[item * kParts + kParts - 1]))
    statuses[item / size] = 1;
}

// A complex number times a power of 2^400, so that no product of two overflows.
struct WideNumber {
  f64 real;
  f64 imag;
  i64 power;

  BRAZEN_INLINE void rescale(bool is_up) {
    real *= is_up ? 0x1p400 : 0x1p-400;
    imag *= is_up ? 0x1p400 : 0x1p-400;
    power -= is_up ? 1 : -1;
  }

  BRAZEN_INLINE void bring_into_range() {
    if (!isfinite(real) || !isfinite(imag) || (real == 0 && imag == 0)) return;
    while (abs(real) > 0x1p400 || abs(imag) > 0x1p400) rescale(false);
    while (abs(real) < 0x1p-400 && abs(imag) < 0x1p-400) rescale(true);
  }
};

// From LU factors. With `logarithms`, the results are signs.
template <class F, int kParts>
BRAZEN_INLINE void determinant(i64 item, F* results, F* logarithms, const F* factors,
                               const i64* partners, i64 order) {
  WideNumber total{1, 0, 0};
  for (i64 step = 0; step < order; ++step) {
    const F* element = factors + (item * order * order + step * (order + 1)) * kParts;
    const f64 sign = partners[item * order + step] == step + 1 ? 1 : -1;
    WideNumber pivot{sign * element[0], kParts == 2 ? sign * element[kParts - 1] : 0, 0};
    pivot.bring_into_range();
    total = {total.real * pivot.real - total.imag * pivot.imag,
             kParts == 2 ? total.real * pivot.imag + total.imag * pivot.real : 0,
             total.power + pivot.power};
    total.bring_into_range();
  }
  if (logarithms != nullptr) {
    const f64 magnitude = ::hypot(total.real, total.imag);
    logarithms[item] = F(::log(magnitude) + f64(total.power) * 400 * 0.6931471805599453);
    if (kParts == 1 && magnitude > 0) {
      total = {::copysign(1.0, total.real), 0, 0};
    } else if (magnitude != 0) {
      total = {total.real / magnitude, total.imag / magnitude, 0};
    }
  }
  while (total.power != 0) total.rescale(total.power > 0);
  // Adding zero makes that of a singular matrix positive.
  results[item * kParts + kParts - 1] = F(total.imag + 0.0);
  results[item * kParts] = F(total.real + 0.0);
}

}  // namespace brazen::prelude
