// Shared by the maths functions. Their coefficients are weighted minimax fits, rounded one at a
// time with the rest refitted, and are listed from the highest degree down.
#pragma once

#include "kernels/cpu/prelude/floating.h"

namespace brazen::prelude {
namespace {

// Horner's rule. A long polynomial runs as two chains, odd and even, to halve its latency.
template <class V, class... Rest>
BRAZEN_INLINE V polynomial(V x, f64 first, f64 second, Rest... rest) {
  V older = filled<V>(first);
  V newer = filled<V>(second);
  if constexpr (sizeof...(rest) < 7) {
    newer = multiply_add(older, x, newer);
    ((newer = multiply_add(newer, x, filled<V>(rest))), ...);
    return newer;
  } else {
    const V square = x * x;
    V next;
    ((next = multiply_add(older, square, filled<V>(rest)), older = newer, newer = next), ...);
    return multiply_add(older, x, newer);
  }
}

// Adding this rounds a small value to an integer, which then sits in the sum's low bits.
template <class V>
constexpr Element<V> kShifter = kFirstWithoutFraction<V> * Element<V>(1.5);

// ln 2 in two parts. The first ends in zeros, so its product with any exponent is exact.
template <class V>
constexpr Element<V> kLn2High = Element<V>(kIsSingle<V> ? 0x1.62e4p-1 : 0x1.62e42fefa4p-1);
template <class V>
constexpr Element<V> kLn2Low = Element<V>(kIsSingle<V> ? 0x1.7f7d1cp-20 : -0x1.8432a1b0e2634p-43);

[[maybe_unused]] constexpr f64 kLn2 = 0x1.62e42fefa39efp-1;
[[maybe_unused]] constexpr f64 kLog2E = 0x1.71547652b82fep+0;

}  // namespace
}  // namespace brazen::prelude
