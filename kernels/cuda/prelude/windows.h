// A convolution's tensors as operands of a product, with no copy. Its groups are the batch.
//
// Index is unsigned, so a position before the start of an axis is also past its end.
#pragma once

#include "kernels/cuda/prelude/runs.h"

namespace brazen::prelude {

template <class Index>
struct Place {
  Index offset;
  Index positions[3];
};

// Counts through three spatial axes and one other, the images or the channels. That one is the
// innermost if `inner_extent` is not 1, and else the outermost.
template <class Index>
struct Walk {
  Divisor<Index> inner_extent;
  Index other_stride;
  struct {
    Divisor<Index> extent;
    Index step;
  } axes[3];

  BRAZEN_INLINE Place<Index> operator[](Index count) const {
    Place<Index> place;
    const Index inner = inner_extent.take_digit(count);
    BRAZEN_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      place.positions[axis] = axes[axis].extent.take_digit(count) * axes[axis].step;
    }
    place.offset = (inner + count) * other_stride;
    return place;
  }
};

// An element is at the sum of the places of its line and its depth. With kIsSpaced, the tensor is
// read as if there were zeros between its elements, which undoes a stride.
template <class E, class T, int kVector, class Index, bool kIsSpaced>
struct Windows {
  using Element = E;

  const T* data;
  Index depth;
  Index group_stride;
  Walk<Index> across;
  Walk<Index> along;
  struct {
    Index start;
    Index extent;
    Index stride;
    Divisor<Index> spacing;
  } axes[3];

  BRAZEN_INLINE Place<Index> line(u64 group, i64 outer) const {
    Place<Index> place = across[outer];
    place.offset += Index(group) * group_stride;
    BRAZEN_UNROLL
    for (int axis = 0; axis < 3; ++axis) place.positions[axis] += axes[axis].start;
    return place;
  }

  BRAZEN_INLINE Access<T> locate(const Place<Index>& line, Index k) const {
    const Place<Index> place = along[k];
    Index offset = line.offset + place.offset;
    bool exists = k < depth;
    BRAZEN_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      Index position = line.positions[axis] + place.positions[axis];
      // The quotient of a negative position is wrong, but then it fails one of the two tests.
      if constexpr (kIsSpaced) exists &= axes[axis].spacing.take_digit(position) == 0;
      exists &= position < axes[axis].extent;
      offset += position * axes[axis].stride;
    }
    return {data + offset, exists};
  }

  BRAZEN_INLINE auto fetch(const Place<Index>& line, i64 k) const {
    return gather<T, kRunLength<E>, kVector>([&](int at) { return locate(line, Index(k) + at); });
  }
  static BRAZEN_INLINE Run<E> unpack(const Pack<T, kRunLength<E>>& fetched) {
    return widen<E, T>(fetched);
  }
};

}  // namespace brazen::prelude
