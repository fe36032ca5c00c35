// The operands of a matrix product, one for each encoding in kernels/product_layouts.h. `kVector`
// stored elements are read at once, so it must divide their address, strides and depth.
#pragma once

#include "kernels/cuda/prelude/runs.h"

namespace brazen::prelude {

template <int kCount, int kVector, class T>
BRAZEN_INLINE Pack<T, kCount> read_line(const T* line, i64 first, i64 length, i64 stride = 1) {
  const int count = nearest(length - first, kCount + 1);
  const T* const start = line + first * stride;
  if constexpr (kVector == 1) stride = unknown(stride);
  return gather<T, kCount, kVector>(
      [&](int at) { return Access<T>{start + at * stride, at < count}; });
}

template <class E, class T, int kVector, int kBatchRank>
struct Matrix {
  using Element = E;

  const T* data;
  i64 depth;
  i64 outer_stride;
  i64 depth_stride;
  struct {
    Divisor<u64> extent;
    i64 stride;
  } batch_axes[kBatchRank];  // the innermost first

  BRAZEN_INLINE const T* line(u64 batch, i64 outer) const {
    i64 offset = outer * outer_stride;
    BRAZEN_UNROLL
    for (int axis = 0; axis < kBatchRank; ++axis) {
      offset += i64(batch_axes[axis].extent.take_digit(batch)) * batch_axes[axis].stride;
    }
    return data + offset;
  }
  BRAZEN_INLINE auto fetch(const T* line, i64 k) const {
    return read_line<kRunLength<E>, kVector>(line, k, depth, kVector > 1 ? 1 : depth_stride);
  }
  static BRAZEN_INLINE Run<E> unpack(const Pack<T, kRunLength<E>>& fetched) {
    return widen<E, T>(fetched);
  }
};

// int4, as int8: only sm_75 and sm_8x have tensor cores for the former.
template <class E, int kVector>
struct Nibbles {
  using Element = E;

  const u32* data;
  i64 words;

  BRAZEN_INLINE const u32* line(u64 /*batch*/, i64 outer) const { return data + outer * words; }
  BRAZEN_INLINE auto fetch(const u32* line, i64 k) const {
    return read_line<4, kVector>(line, k >> 3, words);
  }
  static BRAZEN_INLINE Run<i8> unpack(const Pack<u32, 4>& fetched) {
    const auto sign_extended = [](u32 word) {
      return (word & 0x0f0f0f0f) + (word & 0x08080808) * (0xf0 / 8);
    };
    Run<i8> run;
    BRAZEN_UNROLL
    for (int at = 0; at < 4; ++at) {
      const u32 even = sign_extended(fetched.units[at] >> 4);  // the first is in the top byte
      const u32 odd = sign_extended(fetched.units[at]);
      run.units[2 * at] = __byte_perm(even, odd, 0x6273);
      run.units[2 * at + 1] = __byte_perm(even, odd, 0x4051);
    }
    return run;
  }
};

// int8, or int4 if T is u32, times the scale of its group. With kHasOneScale, groups are whole
// runs.
template <class E, class T, int kVector, bool kHasOneScale>
struct Scaled {
  using Element = E;
  static constexpr int kLength = kRunLength<E>;
  static constexpr bool kIsInt4 = kIsSame<T, u32>;

  const T* data;
  const f32* scales;
  i64 length;  // of a line, in T
  i64 groups;
  Divisor<u64> group_size;

  BRAZEN_INLINE i64 line(u64 /*batch*/, i64 outer) const { return outer; }
  BRAZEN_INLINE Run<E> fetch(i64 outer, i64 k) const {
    const auto stored =
        read_line<kIsInt4 ? 1 : kLength, kVector>(data + outer * length, k >> 3 * kIsInt4, length);
    Run<E> run;
    BRAZEN_UNROLL
    for (int at = 0; at < kLength; ++at) {
      const i64 group = group_size.quotient(kHasOneScale ? k : k + at);
      const f32 scale = group < groups ? scales[outer * groups + group] : 0;
      if constexpr (kIsInt4) {
        run.units[at] = f32(i32(stored.units[0] << 4 * (k & 7) << 4 * at) >> 28) * scale;
      } else {
        run.units[at] = f32(stored.get(at)) * scale;
      }
    }
    return run;
  }
  static BRAZEN_INLINE Run<E> unpack(const Run<E>& fetched) { return fetched; }
};

// Bit planes, whose depth counts words. It reads one plane, and the plane after the last is all 1.
template <class E, int kVector>
struct Planes {
  using Element = E;

  const u32* data;
  i64 words;
  u32 bits;
  u32 is_unipolar;
  u32 plane = 0;

  BRAZEN_INLINE const u32* line(u64 /*batch*/, i64 outer) const {
    return data + (outer * bits + plane) * words;
  }
  BRAZEN_INLINE Run<u32> fetch(const u32* line, i64 k) const {
    if (plane == bits) return {{~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U}};
    return read_line<kRunLength<u32>, kVector>(line, k, words);
  }
  static BRAZEN_INLINE Run<u32> unpack(const Run<u32>& fetched) { return fetched; }
};

// Calls pass(left, right, sums), which adds a product to `sums`, as often as the operands need.
template <class Left, class Right, class Sums, class Pass>
BRAZEN_INLINE void in_passes(const Left& left, const Right& right, Sums& sums, Pass pass) {
  pass(left, right, sums);
}

// A unipolar bit b counts as 2 b - 1. The plane of ones gives the second term for all bits at once.
template <int kLeft, int kRight, class Sums, class Pass>
BRAZEN_INLINE void in_passes(Planes<u32, kLeft> left, Planes<u32, kRight> right, Sums& sums,
                             Pass pass) {
  for (left.plane = 0; left.plane < left.bits; ++left.plane) {
    for (right.plane = 0; right.plane < right.bits + right.is_unipolar; ++right.plane) {
      Sums counts{};
      pass(left, right, counts);
      const u32 weight = right.plane < right.bits ? 1U << (right.plane + right.is_unipolar)
                                                  : 1 - (1U << right.bits);
      sums.add_multiple(counts, i32(weight << left.plane));
    }
  }
}

}  // namespace brazen::prelude
