// Writes at positions, scans and compaction. None uses an atomic, so each gives the same bits on
// every run. `item` is the number of the thread among all that jit/opaque/cuda.cpp asks for.
#pragma once

#include "kernels/cuda/prelude/arithmetic.h"

namespace brazen::prelude {

template <class F>
struct Complex {
  F real;
  F imag;

  friend BRAZEN_INLINE Complex add(Complex a, Complex b) {
    return {a.real + b.real, a.imag + b.imag};
  }
  friend BRAZEN_INLINE Complex multiply(Complex a, Complex b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }
};

template <class T, bool kAdds>
BRAZEN_INLINE void put_apart(i64 item, T* target, const T* values, const i64* offsets, i64 length,
                             i64 step) {
  const i64 run = offsets == nullptr ? 0 : item / length;
  T& to = target[(offsets == nullptr ? 0 : offsets[run]) + (item - run * length) * step];
  to = kAdds ? add(to, values[item]) : values[item];
}

struct SortedRun {
  i64 offset;
  i64 run;
};

BRAZEN_INLINE void list_runs(i64 item, SortedRun* runs, const i64* offsets) {
  runs[item] = {offsets[item], item};
}

// One round of a bitonic sort in which every comparison points the same way, so that the count need
// not be a power of two.
BRAZEN_INLINE void sort_round(i64 item, SortedRun* runs, i64 count, i64 partner_bits) {
  const i64 partner = item ^ partner_bits;
  if (partner < item || partner >= count) return;
  const SortedRun low = runs[item];
  const SortedRun high = runs[partner];
  if (low.offset < high.offset || (low.offset == high.offset && low.run < high.run)) return;
  runs[item] = high;
  runs[partner] = low;
}

// Of the runs that coincide, the last is written, or the first adds them all in their order.
template <class T, bool kAdds>
BRAZEN_INLINE void put_sorted(i64 item, T* target, const T* values, const SortedRun* runs,
                              i64 count, i64 length, i64 step) {
  i64 at = item / length;
  const i64 within = item - at * length;
  const i64 offset = runs[at].offset;
  const auto coincides = [&](i64 other) {
    return other >= 0 && other < count && runs[other].offset == offset;
  };
  if (coincides(kAdds ? at - 1 : at + 1)) return;
  T* const to = target + offset + within * step;
  T result = values[runs[at].run * length + within];
  if constexpr (kAdds) {
    result = add(*to, result);
    while (coincides(++at)) result = add(result, values[runs[at].run * length + within]);
  }
  *to = result;
}

// A thread takes `chunk` terms in order. It writes either their total or, starting from the scanned
// total of the chunks before, every partial result.
template <class T, class Term, bool kMultiplies, bool kOnlyTotals>
BRAZEN_INLINE void scan_chunk(i64 item, T* result, const Term* terms, const T* scanned_totals,
                              i64 length, i64 inner, i64 chunk) {
  const auto combine = [](T a, T b) { return kMultiplies ? multiply(a, b) : add(a, b); };
  const i64 chunks = (length + chunk - 1) / chunk;
  const i64 first = item / inner % chunks * chunk;
  const i64 count = length - first < chunk ? length - first : chunk;
  i64 at = (item / inner / chunks * length + first) * inner + item % inner;
  T total = terms[at];
  if (!kOnlyTotals && first > 0) total = combine(scanned_totals[item - inner], total);
  for (i64 taken = 1; taken < count; ++taken) {
    if constexpr (!kOnlyTotals) result[at] = total;
    at += inner;
    total = combine(total, terms[at]);
  }
  result[kOnlyTotals ? item : at] = total;
}

// The second step of such a scan over a mask, for its positions.
BRAZEN_INLINE void list_set(i64 item, i64* positions, const u8* mask, const i64* scanned_totals,
                            i64 length, i64 chunk) {
  i64 found = item == 0 ? 0 : scanned_totals[item - 1];
  for (i64 at = item * chunk; at < length && at < (item + 1) * chunk; ++at) {
    if (mask[at] != 0) positions[found++] = at;
  }
}

}  // namespace brazen::prelude
