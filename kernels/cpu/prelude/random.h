// Philox-2x32-10 (Salmon, Moraes, Dror and Shaw, 2011). An element's bits depend only on its
// counter, so it has one value under any fusion or schedule. The four-word form would waste half of
// its work on that.
#pragma once

#include "kernels/cpu/prelude/vector.h"

namespace brazen::prelude {
namespace {

// The full products of the low halves of 64-bit lanes.
template <class W>
BRAZEN_INLINE W multiply_low_halves(W a, W b) {
#if defined(BRAZEN_AVX2)
  asm("vpmuludq %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
#elif defined(BRAZEN_NEON)
  asm("xtn %0.2s, %0.2d\n\tumull %0.2d, %0.2s, %1.s[0]" : "+&w"(a) : "w"(b));  // b is uniform
#else
  asm("pmuludq %1, %0" : "+x"(a) : "x"(b));
#endif
  return a;
}

// On the low halves of 64-bit lanes. The high halves hold anything.
template <int kWord, class W>
BRAZEN_INLINE W philox_rounds(W first, W second, W key) {
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const W product = multiply_low_halves(first, filled<W>(0xd256d193));
    first = (product >> 32) ^ (key ^ second);
    second = product;
    key += 0x9e3779b9;
  }
  return kWord == 0 ? first : second;
}

template <int kWord, class V>
BRAZEN_INLINE V philox(V first, V second, V key) {
  using W = Vector<u64, sizeof(Padded<V>) / 8>;
  const auto pairs = [](V v) { return bit_cast<W>(pad(v)); };
  const W even = philox_rounds<kWord>(pairs(first), pairs(second), pairs(key));
  const W odd = philox_rounds<kWord>(pairs(first) >> 32, pairs(second) >> 32, pairs(key) >> 32);
  return trim<V>((even & 0xffffffff) | (odd << 32));
}

template <class V>
BRAZEN_INLINE V philox_first(V first, V second, V key) {
  return philox<0>(first, second, key);
}

template <class V>
BRAZEN_INLINE V philox_second(V first, V second, V key) {
  return philox<1>(first, second, key);
}

}  // namespace
}  // namespace brazen::prelude
