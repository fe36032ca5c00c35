// Accumulators, and the teams of threads that share a reduction.
//
// Float sums and products have one order, however the terms are spread over lanes, threads and
// blocks. Up to 32 terms go left to right. Otherwise neighbours are combined, then neighbouring
// pairs, and so on: every piece of work is an aligned power of two of the terms, so a subtree.
#pragma once

#include "kernels/cuda/prelude/memory.h"

namespace brazen::prelude {

constexpr int kWarp = 32;
constexpr int kShortRun = 32;
constexpr u32 kWholeWarp = 0xffffffff;

#define BRAZEN_REDUCTION(Name, function, neutral)                  \
  template <class T>                                               \
  struct Name {                                                    \
    using Type = T;                                                \
    BRAZEN_INLINE static T identity() { return neutral; }          \
    BRAZEN_INLINE static T of(T a, T b) { return function(a, b); } \
  };
BRAZEN_REDUCTION(Sum, add, T(0))
BRAZEN_REDUCTION(Product, multiply, T(1))
BRAZEN_REDUCTION(Maximum, maximum, lowest<T>())
BRAZEN_REDUCTION(Minimum, minimum, highest<T>())

// The first NaN wins, or else the first of the extremes.
template <class Extreme, class I>
struct Search {
  struct Type {
    typename Extreme::Type value;
    I place;
  };
  BRAZEN_INLINE static Type identity() { return {Extreme::identity(), highest<I>()}; }
  BRAZEN_INLINE static Type of(Type a, Type b) {
    const auto best = Extreme::of(a.value, b.value);
    const bool a_holds = a.value == best || isnan(a.value);
    const bool b_holds = b.value == best || isnan(b.value);
    return {best, a_holds && (!b_holds || a.place < b.place) ? a.place : b.place};
  }
};

template <class T, class Shuffle>
BRAZEN_INLINE T by_words(T value, Shuffle shuffle) {
  constexpr int kWords = (sizeof(T) + 3) / 4;
  u32 words[kWords] = {};
  memcpy(words, &value, sizeof(T));
  BRAZEN_UNROLL
  for (int at = 0; at < kWords; ++at) words[at] = shuffle(words[at]);
  return bit_cast<T>(words);
}

// Over each group of neighbours in a warp. All of them end with the result.
template <class Op, int kThreads, class T>
BRAZEN_INLINE T fold_threads(T value) {
  BRAZEN_UNROLL
  for (int distance = 1; distance < kThreads; distance *= 2) {
    const auto swap = [&](u32 word) { return __shfl_xor_sync(kWholeWarp, word, distance); };
    value = Op::of(value, by_words(value, swap));
  }
  return value;
}

template <class Op, int kCount, class T>
BRAZEN_INLINE T fold_terms(const T* terms) {
  if constexpr (kCount == 1) {
    return terms[0];
  } else {
    return Op::of(fold_terms<Op, kCount / 2>(terms),
                  fold_terms<Op, kCount / 2>(terms + kCount / 2));
  }
}

enum class Order { any, left_to_right, pairwise };

// Takes one strip of terms in each step. Pairwise, more than one step needs `levels`, which hold
// the finished subtrees as the digits of a binary counter. They are indexed at run time, so they
// are kept apart from what should stay in registers.
template <class Operation, Order kOrder, class Strip>
struct Accumulator {
  using Op = Operation;
  using T = typename Op::Type;
  T total = Op::identity();
  T terms[Strip::kLanes];

  BRAZEN_INLINE void add(int lane, T term, bool is_live) {
    terms[lane] = is_live ? term : Op::identity();
  }

  BRAZEN_INLINE void end_step() {
    if constexpr (kOrder == Order::left_to_right) {
      add_in_turn();
    } else if constexpr (kOrder == Order::pairwise) {
      total = Op::of(total, fold_strip());
    } else {
      total = Op::of(total, fold_terms<Op, Strip::kLanes>(terms));
    }
  }
  BRAZEN_INLINE void finish() {
    if constexpr (kOrder == Order::any) total = fold_threads<Op, Strip::kThreads>(total);
  }

  template <class Index>
  BRAZEN_INLINE void end_step(T* levels, Index step) {
    T subtree = fold_strip();
    for (; (step & 1) != 0; step >>= 1) subtree = Op::of(*levels++, subtree);
    *levels = subtree;
  }
  template <class Index>
  BRAZEN_INLINE void finish(const T* levels, Index steps) {
    for (; steps != 0; steps >>= 1, ++levels) {
      if ((steps & 1) != 0) total = Op::of(*levels, total);
    }
  }

 private:
  BRAZEN_INLINE T fold_strip() const {
    T chunks[Strip::kChunks];
    BRAZEN_UNROLL
    for (int chunk = 0; chunk < Strip::kChunks; ++chunk) {
      const T own = fold_terms<Op, Strip::kVector>(terms + chunk * Strip::kVector);
      chunks[chunk] = fold_threads<Op, Strip::kThreads>(own);
    }
    return fold_terms<Op, Strip::kChunks>(chunks);
  }

  // The total passes from each thread to the next.
  BRAZEN_INLINE void add_in_turn() {
    constexpr int kRuns = Strip::kChunks * Strip::kThreads;
    BRAZEN_UNROLL
    for (int run = 0; run < kRuns && run * Strip::kVector < kShortRun; ++run) {
      const T* own = terms + run / Strip::kThreads * Strip::kVector;
      BRAZEN_UNROLL
      for (int at = 0; at < Strip::kVector; ++at) total = Op::of(total, own[at]);
      if constexpr (Strip::kThreads > 1) {
        total = by_words(total, [&](u32 word) {
          return __shfl_sync(kWholeWarp, word, run % Strip::kThreads, Strip::kThreads);
        });
      }
    }
  }
};

// For a team of whole neighbouring warps, each of which has its own total in every thread.
template <int kWarps, class A>
BRAZEN_INLINE void combine_warps(A (&accumulator)[1], void* exchange) {
  auto* const totals = static_cast<typename A::T*>(exchange);
  const int warp = threadIdx.x / kWarp;
  if (threadIdx.x % kWarp == 0) totals[warp] = accumulator[0].total;
  __syncthreads();
  const auto one = totals[warp / kWarps * kWarps + threadIdx.x % kWarps];
  accumulator[0].total = fold_threads<typename A::Op, kWarps>(one);
  __syncthreads();
}

// For a team whose members are `stride` threads apart in a block of kThreads.
template <int kThreads, class A, int kLanes>
BRAZEN_INLINE void combine_members(A (&accumulators)[kLanes], void* exchange, int stride) {
  if (stride == kThreads) return;
  auto* const totals = static_cast<typename A::T(*)[kThreads]>(exchange);
  const int thread = threadIdx.x;
  EACH_LANE totals[lane][thread] = accumulators[lane].total;
  __syncthreads();
  for (int distance = stride; distance < kThreads; distance *= 2) {
    if ((thread & (2 * distance - stride)) == 0) {
      EACH_LANE totals[lane][thread] =
          A::Op::of(totals[lane][thread], totals[lane][thread + distance]);
    }
    __syncthreads();
  }
  EACH_LANE accumulators[lane].total = totals[lane][thread & (stride - 1)];
  __syncthreads();
}

}  // namespace brazen::prelude
