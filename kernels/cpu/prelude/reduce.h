// Accumulators. A "row" one takes its terms from the lanes of a vector; a "column" one holds a
// separate result in each lane of a strip.
//
// Float sums and products have one order, whichever accumulator and lane count computes them. Up to
// kShortRun terms go left to right. Otherwise term k of each block of kBlock joins run k % kRuns,
// the runs are folded by halves, and blocks combine pairwise, as the digits of a binary counter do.
#pragma once

#include "kernels/cpu/prelude/arithmetic.h"
#include "kernels/cpu/prelude/loop.h"

namespace brazen::prelude {
namespace {

constexpr i64 kShortRun = 32;
constexpr i64 kBlock = 512;
constexpr int kRuns = 16;

#define BRAZEN_COMBINER(Name, function)   \
  struct Name {                           \
    template <class V>                    \
    BRAZEN_INLINE static V of(V a, V b) { \
      return function(a, b);              \
    }                                     \
  };
BRAZEN_COMBINER(Add, add)
BRAZEN_COMBINER(Multiply, multiply)
BRAZEN_COMBINER(Maximum, maximum)
BRAZEN_COMBINER(Minimum, minimum)
BRAZEN_COMBINER(Any, bitwise_or)
BRAZEN_COMBINER(All, bitwise_and)

// What a reduction starts from.
template <class Op, class T>
BRAZEN_INLINE Vec<T> identity_of() {
  if constexpr (__is_same(Op, Maximum) || __is_same(Op, Minimum)) {
    constexpr bool kIsLowest = __is_same(Op, Maximum);
    if constexpr (kIsFloat<Vec<T>>) {
      return splat<T>(kIsLowest ? -__builtin_inf() : __builtin_inf());
    } else {
      constexpr u64 kLowest = kIsSigned<Vec<T>> ? kSignBit<Vec<T>> : 0;
      return splat<T>(kIsLowest ? kLowest : ~kLowest);
    }
  } else {
    return splat<T>(__is_same(Op, Multiply) || __is_same(Op, All));
  }
}

template <int Distance, class V, int... Lane>
BRAZEN_INLINE V swap_lanes(V v, LaneList<Lane...> /*lanes*/) {
  return __builtin_shufflevector(v, v, (Lane ^ Distance)...);
}

// Folds by halves. Every lane ends with the result.
template <class Op, int Distance = kLanes / 2, class V>
BRAZEN_INLINE V fold_lanes(V v) {
  v = Op::of(v, swap_lanes<Distance>(v, FirstLanes<kLanes>{}));
  if constexpr (Distance == 1) {
    return v;
  } else {
    return fold_lanes<Op, Distance / 2>(v);
  }
}

template <class V>
BRAZEN_INLINE V with_dead_lanes(V v, int live, V filler) {
  return __builtin_expect(live == kLanes, 1) ? v : where(live_lanes(live), v, filler);
}

// Vectors that take terms in turn. They rotate, so the loop need not be unrolled; folding by halves
// gives the same result from any rotation.
template <class Op, class V, int Count>
struct Runs {
  V runs[Count];

  BRAZEN_INLINE void fill(V identity) {
#pragma GCC unroll 8
    for (int run = 0; run < Count; ++run) runs[run] = identity;
  }
  BRAZEN_INLINE void add(V terms) {
    const V next = Op::of(runs[0], terms);
#pragma GCC unroll 8
    for (int run = 1; run < Count; ++run) runs[run - 1] = runs[run];
    runs[Count - 1] = next;
  }
  BRAZEN_INLINE V fold() const {
    if constexpr (Count == 1) {
      return fold_lanes<Op>(runs[0]);
    } else {
      Runs<Op, V, Count / 2> halved;
#pragma GCC unroll 8
      for (int run = 0; run < Count / 2; ++run) {
        halved.runs[run] = Op::of(runs[run], runs[run + Count / 2]);
      }
      return halved.fold();
    }
  }
};

// For results that no order changes. Two runs hide the latency of one.
template <class Op, class T>
struct RowReduce {
  Vec<T> identity;
  Runs<Op, Vec<T>, 2> runs;

  BRAZEN_INLINE explicit RowReduce(Vec<T> neutral) : identity(neutral) { runs.fill(identity); }
  BRAZEN_INLINE void add(Vec<T> terms, i64 /*position*/, int live) {
    runs.add(with_dead_lanes(terms, live, identity));
  }
  BRAZEN_INLINE Vec<T> result() const { return runs.fold(); }
};

#if !defined(BRAZEN_NEON)
// x86 takes several instructions for a float extreme that minds NaN and the sign of zero. It is
// quicker to note those on the side.
template <class Op, class T>
  requires(kIsFloat<Vec<T>> && (__is_same(Op, Maximum) || __is_same(Op, Minimum)))
struct RowReduce<Op, T> {
  static constexpr bool kIsMaximum = __is_same(Op, Maximum);
  using V = Vec<T>;
  V identity;
  V best = identity;
  Unsigned<V> signs = bits_of(identity);
  Signed<V> nans{};

  BRAZEN_INLINE explicit RowReduce(V neutral) : identity(neutral) {}
  BRAZEN_INLINE void add(V terms, i64 /*position*/, int live) {
    terms = with_dead_lanes(terms, live, identity);
    best = kIsMaximum ? at_least(best, terms) : at_most(best, terms);
    signs = kIsMaximum ? signs & bits_of(terms) : signs | bits_of(terms);
    nans |= ~is_number(terms);
  }
  BRAZEN_INLINE V result() const {
    return fold_lanes<Op>(nans != 0 ? filled<V>(__builtin_nan(""))
                                    : copysign(best, bit_cast<V>(signs)));
  }
};
#endif

// Kept apart from OrderedRowReduce, which can then live in registers.
template <class T>
struct RowMemory {
  T terms[kShortRun];
  Vec<T> levels[48];
};

template <class Op, class T>
struct OrderedRowReduce {
  Vec<T> identity;
  RowMemory<T>& memory;
  bool is_short;
  i64 count;
  Runs<Op, Vec<T>, kRuns / kLanes> runs;

  // `length` is that of the whole reduction, of which these `terms` may be one block.
  BRAZEN_INLINE OrderedRowReduce(Vec<T> neutral, RowMemory<T>& spill, i64 terms, i64 length)
      : identity(neutral), memory(spill), is_short(length <= kShortRun), count(terms) {
    runs.fill(identity);
  }

  BRAZEN_INLINE void add(Vec<T> terms, i64 position, int live) {
    if (__builtin_expect(is_short, 0)) write(memory.terms + position, terms);
    if (__builtin_expect(position % kBlock == 0 && position != 0, 0)) {
      Vec<T> total = runs.fold();
      int level = 0;
      for (u64 carry = position / kBlock - 1; carry % 2 == 1; carry /= 2) {
        total = Op::of(memory.levels[level++], total);
      }
      memory.levels[level] = total;
      runs.fill(identity);
    }
    runs.add(with_dead_lanes(terms, live, identity));
  }
  // For a whole vector of a long reduction, which does not begin a block.
  BRAZEN_INLINE void add_within_block(Vec<T> terms) { runs.add(terms); }

  BRAZEN_INLINE Vec<T> result() const {
    if (is_short) {
      Vec<T> total = identity;
      for (i64 term = 0; term < count; ++term) total = Op::of(total, splat<T>(memory.terms[term]));
      return total;
    }
    Vec<T> total = runs.fold();
    for (u64 earlier = (count - 1) / kBlock; earlier != 0; earlier &= earlier - 1) {
      total = Op::of(memory.levels[__builtin_ctzll(earlier)], total);
    }
    return total;
  }
};

// Whether `term`, which comes later, replaces `best`. The first NaN wins.
template <class Op, class V>
BRAZEN_INLINE Mask beats(V term, V best) {
  const Mask loses = __is_same(Op, Maximum) ? less_equal(term, best) : less_equal(best, term);
  if constexpr (kIsFloat<V>) {
    return ~loses & equal(best, best);
  } else {
    return ~loses;
  }
}

template <class Op, class T, class I>
struct RowSearch {
  Vec<T> best;
  Vec<I> place = lane_numbers<I>();

  BRAZEN_INLINE explicit RowSearch(Vec<T> worst) : best(worst) {}
  BRAZEN_INLINE void add(Vec<T> terms, i64 position, int live) {
    terms = with_dead_lanes(terms, live, best);
    place = where(beats<Op>(terms, best), splat<I>(position) + lane_numbers<I>(), place);
    best = Op::of(best, terms);
  }
  BRAZEN_INLINE Vec<I> result() const {
    const Mask holds_it = equal(best, fold_lanes<Op>(best)) | not_equal(best, best);
    return fold_lanes<Minimum>(where(holds_it, place, fold_lanes<Maximum>(place)));
  }
};

template <class V>
[[gnu::noinline]] void fill_rows(Element<V>* rows, i64 pitch, i64 count, i64 width, V value) {
  for (i64 row = 0; row < count; ++row) {
    for (i64 at = 0; at < width; at += kLanes) write(rows + row * pitch + at, value);
  }
}

// Its memory has one row of `width` columns.
template <class Op, class T>
struct ColumnReduce {
  Scratch<T>* row;

  BRAZEN_INLINE ColumnReduce(Vec<T> identity, Scratch<T>* memory, i64 width) : row(memory) {
    for (i64 at = 0; at < width; at += kLanes) write(row + at, identity);
  }
  BRAZEN_INLINE void add(Vec<T> terms, i64 /*position*/, i64 column) {
    write(row + column, Op::of(result(column), terms));
  }
  BRAZEN_INLINE Vec<T> result(i64 column) const { return reload<T>(row + column); }
};

// Folds the first `runs` rows as block number `block`, and combines it with the levels that follow
// them. The last block leaves the total in the first row; any other starts the runs again.
template <class Op, class T>
[[gnu::noinline]] void end_column_block(T* rows, i64 pitch, i64 width, i64 runs, u64 block,
                                        bool is_last, Vec<T> identity) {
  T* levels = rows + runs * pitch;
  const u64 carries = is_last ? block : block & ~(block + 1);
  for (i64 at = 0; at < width; at += kLanes) {
    for (i64 half = runs / 2; half > 0; half /= 2) {
      for (T* run = rows + at; run < rows + half * pitch; run += pitch) {
        write(run, Op::of(reload<T>(run), reload<T>(run + half * pitch)));
      }
    }
    Vec<T> total = reload<T>(rows + at);
    for (u64 earlier = carries; earlier != 0; earlier &= earlier - 1) {
      total = Op::of(reload<T>(levels + __builtin_ctzll(earlier) * pitch + at), total);
    }
    write((is_last ? rows : levels + __builtin_ctzll(~block) * pitch) + at, total);
  }
  if (!is_last) fill_rows(rows, pitch, runs, width, identity);
}

// Its memory has kRuns rows, and one more for each binary digit of the number of blocks. With
// TermsAreBlocks, it finishes a reduction whose blocks were computed separately.
template <class Op, class T, bool TermsAreBlocks>
struct OrderedColumnReduce {
  static constexpr i64 kTermsPerBlock = TermsAreBlocks ? 1 : kBlock;
  Vec<T> identity;
  T* rows;
  i64 width;
  i64 pitch;
  i64 count;
  i64 runs;

  BRAZEN_INLINE OrderedColumnReduce(Vec<T> neutral, T* memory, i64 columns, i64 row_pitch,
                                    i64 terms, i64 length)
      : identity(neutral),
        rows(memory),
        width(columns),
        pitch(row_pitch),
        count(terms),
        runs(TermsAreBlocks || length <= kShortRun ? 1 : kRuns) {
    fill_rows(rows, pitch, runs, width, identity);
  }
  BRAZEN_INLINE void add(Vec<T> terms, i64 position, i64 column) {
    T* run = rows + (position & (runs - 1)) * pitch + column;
    write(run, Op::of(reload<T>(run), terms));
  }
  BRAZEN_INLINE void end_term(i64 position) {
    const bool is_last = position + 1 == count;
    if (__builtin_expect(is_last || (position + 1) % kTermsPerBlock == 0, TermsAreBlocks) &&
        (TermsAreBlocks || runs > 1)) {
      end_column_block<Op, T>(rows, pitch, width, runs, position / kTermsPerBlock, is_last,
                              identity);
    }
  }
  BRAZEN_INLINE Vec<T> result(i64 column) const { return reload<T>(rows + column); }
};

// Its memory has one row of positions, then one of values.
template <class Op, class T, class I>
struct ColumnSearch {
  ColumnReduce<Op, T> best;
  I* places;

  BRAZEN_INLINE ColumnSearch(Vec<T> worst, I* memory, i64 width, i64 pitch)
      : best(worst, reinterpret_cast<Scratch<T>*>(memory + pitch), width), places(memory) {
    for (i64 at = 0; at < width; at += kLanes) write(places + at, Vec<I>{});
  }
  BRAZEN_INLINE void add(Vec<T> terms, i64 position, i64 column) {
    const Mask is_better = beats<Op>(terms, best.result(column));
    write(places + column, where(is_better, splat<I>(position), result(column)));
    best.add(terms, position, column);
  }
  BRAZEN_INLINE Vec<I> result(i64 column) const { return reload<I>(places + column); }
};

}  // namespace
}  // namespace brazen::prelude
