// The register types of one kernel. Before including this, the kernel defines BRAZEN_LANES, and
// BRAZEN_MASK_BYTES as the size of the widest element that it computes with.
#pragma once

#include "kernels/cpu/prelude/lanes.h"

namespace brazen::prelude {
namespace {

constexpr int kLanes = BRAZEN_LANES;

// Each lane is all ones or zero.
using Mask = Vector<SignedOfSize<BRAZEN_MASK_BYTES>, kLanes>;

template <class T>
struct RegisterOf {
  using type = Vector<T, kLanes>;
};
template <>
struct RegisterOf<f16> : RegisterOf<f32> {};
template <>
struct RegisterOf<bf16> : RegisterOf<f32> {};
template <>
struct RegisterOf<b8> {
  using type = Mask;
};

// The register type for storage type T.
template <class T>
using Vec = typename RegisterOf<T>::type;

template <class T, class Scalar>
BRAZEN_INLINE Vec<T> splat(Scalar value) {
  if constexpr (__is_same(T, b8)) {
    return filled<Mask>(value ? -1 : 0);
  } else {
    return filled<Vec<T>>(value);
  }
}

template <class T>
BRAZEN_INLINE Vec<T> lane_numbers() {
  return counting<Vec<T>>();
}

// The result of comparing vectors of any element type, as a Mask.
template <class V>
BRAZEN_INLINE Mask to_mask(V comparison) {
  return resize_lanes<Mask>(trim<Like<SignedOfSize<kLaneBytes<V>>, Mask>>(comparison));
}

BRAZEN_INLINE Mask live_lanes(int live) { return counting<Mask>() < filled<Mask>(live); }

BRAZEN_INLINE bool any(Mask mask) { return any_set(mask); }

template <class V>
BRAZEN_INLINE V where(Mask mask, V if_set, V if_clear) {
  const auto chosen = resize_lanes<Signed<V>>(mask);
#if defined(BRAZEN_AVX2)
  if constexpr (!kIsShort<V> && !kIsLong<V>) return chosen < 0 ? if_set : if_clear;
#endif
  return bit_cast<V>((chosen & bit_cast<Signed<V>>(if_set)) |
                     (~chosen & bit_cast<Signed<V>>(if_clear)));
}

}  // namespace
}  // namespace brazen::prelude
