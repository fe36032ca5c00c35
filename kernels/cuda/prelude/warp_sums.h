// A block of a product's sums, held by one warp as tensor cores lay it out, and how it is added to.
#pragma once

#include "kernels/cuda/prelude/runs.h"

namespace brazen::prelude {

enum class Cores { scalar, tensor_sm75, tensor_sm80 };

// Half of a run.
template <class Element>
using Chunk = Pack<Element, kRunLength<Element> / 2>;

template <class Element>
BRAZEN_INLINE Chunk<Element> chunk_of(const Run<Element>& run, int half) {
  Chunk<Element> chunk;
  constexpr int kUnits = sizeof(chunk.units) / sizeof(chunk.units[0]);
  BRAZEN_UNROLL
  for (int at = 0; at < kUnits; ++at) chunk.units[at] = run.units[half * kUnits + at];
  return chunk;
}

// On scalar cores.
template <class Element, int kCount>
BRAZEN_INLINE void add_products(SumOf<Element>& sum, const Pack<Element, kCount>& left,
                                const Pack<Element, kCount>& right) {
  BRAZEN_UNROLL
  for (int at = 0; at < kCount; ++at) {
    if constexpr (kIsFloat<Element>) {
      sum = ::fma(left.units[at], right.units[at], sum);
    } else if constexpr (kIsSame<Element, u32>) {
      sum = add<i32>(sum, __popc(left.units[at] & right.units[at]));
    } else {
      sum = add(sum, multiply(left.units[at], right.units[at]));
    }
  }
}

// 16 rows by 8 columns by 32 bytes of depth. sm_75 takes that in pieces.
template <Cores kCores, class Element>
BRAZEN_INLINE void multiply_fragments(SumOf<Element>* c, const u32* a, const u32* b) {
  if constexpr (kCores == Cores::tensor_sm75 && kIsSame<Element, f16>) {
    mma_m16n8k8_f16(c, a, b);
    mma_m16n8k8_f16(c, a + 2, b + 1);
  } else if constexpr (kCores == Cores::tensor_sm75) {
    static_assert(kIsSame<Element, i8>);
    BRAZEN_UNROLL
    for (int at = 0; at < 4; ++at) mma_m8n8k16_s8(c + at % 2 * 2, a + at, b + at / 2);
  } else if constexpr (kIsSame<Element, f16>) {
    mma_m16n8k16_f16(c, a, b);
  } else if constexpr (kIsSame<Element, bf16>) {
    mma_m16n8k16_bf16(c, a, b);
  } else if constexpr (kIsSame<Element, i8>) {
    mma_m16n8k32_s8(c, a, b);
  } else {
    mma_m16n8k256_b1(c, a, b);
  }
}

// Each four lanes are a quad. They share their rows, and take turns at pairs of columns.
BRAZEN_INLINE int quad() { return threadIdx.x % 32 / 4; }
BRAZEN_INLINE int quad_member() { return threadIdx.x % 4; }

// kRows by 32 columns.
template <class Element, int kRows>
struct WarpSums {
  using Sum = SumOf<Element>;
  static constexpr int kDown = kRows / 8;
  static constexpr int kAcross = 8;

  Sum sums[kDown][kAcross];

  static BRAZEN_INLINE int row(int down) { return 8 * down + quad(); }
  static BRAZEN_INLINE int column(int across) {
    return across / 2 * 8 + 2 * quad_member() + across % 2;
  }

  // left(down) is a chunk of row(down), and right(block) one of column 8 * block + quad(). The
  // members of a quad bring different parts of the depth. It does not matter which, as long as both
  // sides agree, so each brings 16 neighbouring bytes and none is moved between lanes.
  template <Cores kCores, class Left, class Right>
  BRAZEN_INLINE void add_on_tensor_cores(Left left, Right right) {
    Chunk<Element> columns[kAcross / 2];
    BRAZEN_UNROLL
    for (int block = 0; block < kAcross / 2; ++block) columns[block] = right(block);
    BRAZEN_UNROLL
    for (int down = 0; down < kDown; down += 2) {
      const Chunk<Element> upper = left(down);
      const Chunk<Element> lower = left(down + 1);
      BRAZEN_UNROLL
      for (int word = 0; word < 4; word += 2) {
        const u32 a[] = {upper.units[word], lower.units[word], upper.units[word + 1],
                         lower.units[word + 1]};
        BRAZEN_UNROLL
        for (int block = 0; block < kAcross / 2; ++block) {
          Sum* const above = sums[down] + 2 * block;
          Sum* const below = sums[down + 1] + 2 * block;
          Sum c[] = {above[0], above[1], below[0], below[1]};
          multiply_fragments<kCores, Element>(c, a, columns[block].units + word);
          above[0] = c[0], above[1] = c[1], below[0] = c[2], below[1] = c[3];
        }
      }
    }
  }

  // Here right(across) is a chunk of column(across), at the same depth in every lane.
  template <class Left, class Right>
  BRAZEN_INLINE void add_on_scalar_cores(Left left, Right right) {
    Chunk<Element> rows[kDown];
    BRAZEN_UNROLL
    for (int down = 0; down < kDown; ++down) rows[down] = left(down);
    BRAZEN_UNROLL
    for (int across = 0; across < kAcross; ++across) {
      const Chunk<Element> chunk = right(across);
      BRAZEN_UNROLL
      for (int down = 0; down < kDown; ++down) add_products(sums[down][across], rows[down], chunk);
    }
  }

  BRAZEN_INLINE void add_multiple(const WarpSums& other, Sum weight) {
    BRAZEN_UNROLL
    for (int at = 0; at < kDown * kAcross; ++at) {
      Sum& sum = sums[at / kAcross][at % kAcross];
      sum = add(sum, multiply(other.sums[at / kAcross][at % kAcross], weight));
    }
  }
};

}  // namespace brazen::prelude
