// How the product kernels read. An operand is a batch of lines along the depth, and has:
//
//   Element              the type in which it is multiplied; u32 is 32 bits of a plane
//   line(batch, outer)   what can be worked out once for a line
//   fetch(line, k)       the loads for the run that starts at k, which is 0 past the depth
//   unpack(fetched)      that run. It is a step of its own so that work can overlap the loads
//
// Operands are aggregates, whose members jit/products/gpu_factors.cpp and gpu_windows.cpp list.
#pragma once

#include "kernels/cuda/prelude/memory.h"

namespace brazen::prelude {

// A run is one sector of memory, and two of the widest accesses.
template <class Element>
constexpr int kRunLength = 32 / sizeof(Element);
template <class Element>
using Run = Pack<Element, kRunLength<Element>>;

template <class Element>
using SumOf = Either<kIsFloat<Register<Element>>, Register<Element>, i32>;

// Divides a number whose top bit is clear, by multiplying. A GPU has no instruction to divide.
template <class Index>
struct Divisor {
  Index value;
  Index multiplier;
  Index shift;

  BRAZEN_INLINE Index quotient(Index number) const {
    if constexpr (sizeof(Index) == 4) {
      return __umulhi(2 * number, multiplier) >> shift;
    } else {
      return __umul64hi(2 * number, multiplier) >> shift;
    }
  }
  // Returns the remainder, and leaves the quotient.
  BRAZEN_INLINE Index take_digit(Index& number) const {
    const Index whole = number;
    number = quotient(whole);
    return whole - number * value;
  }
};

template <class T>
struct Access {
  const T* address;
  bool exists;  // or else it reads as 0
};

// kCount elements, in accesses of one element or of whole words.
template <class T, int kCount, int kWidest, class Locate>
BRAZEN_INLINE Pack<T, kCount> gather(Locate locate) {
  constexpr int kVector = kWidest < kCount ? kWidest : kCount;
  using Piece = Pack<T, kVector>;
  Pack<T, kCount> all{};
  BRAZEN_UNROLL
  for (int first = 0; first < kCount; first += kVector) {
    const Access<T> access = locate(first);
    Piece piece{};
    if (access.exists) piece = *reinterpret_cast<const Piece*>(access.address);
    if constexpr (kVector == 1) {
      all.set(first, piece.get(0));
    } else {
      BRAZEN_UNROLL
      for (int at = 0; at < kVector; at += Piece::kPerUnit) {
        all.units[(first + at) / Piece::kPerUnit] = piece.units[at / Piece::kPerUnit];
      }
    }
  }
  return all;
}

template <class Element, class T>
BRAZEN_INLINE Run<Element> widen(const Pack<T, kRunLength<Element>>& stored) {
  if constexpr (kIsSame<Element, T>) {
    return stored;
  } else {
    Run<Element> run;
    BRAZEN_UNROLL
    for (int at = 0; at < kRunLength<Element>; ++at) run.units[at] = from_stored(stored.get(at));
    return run;
  }
}

}  // namespace brazen::prelude
