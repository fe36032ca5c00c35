// The prelude at the lane count of one build, which defines BRAZEN_MASK_BYTES.
#pragma once

#define BRAZEN_LANES (kRegisterBytes / BRAZEN_MASK_BYTES)

#include <type_traits>

#include "kernels/cpu/loops/table.h"
#include "kernels/cpu/prelude/loop.h"

namespace brazen::prelude {
namespace {

// In the order of DType.
template <class Visit>
void for_each_type(Visit visit) {
  [&]<class... T>(T... /*examples*/) {
    int place = 0;
    (visit.template operator()<T>(place++), ...);
  }(b8{}, i8{}, i16{}, i32{}, i64{}, u8{}, u16{}, u32{}, u64{}, f16{}, bf16{}, f32{}, f64{});
}

template <class T>
constexpr bool kIsHalf = __is_same(T, f16) || __is_same(T, bf16);
template <class T>
constexpr bool kIsReal = __is_same(T, f32) || __is_same(T, f64);
template <class T>
constexpr bool kIsNumber = !__is_class(T);

// How a block holds T.
template <class T>
using InBlock = std::conditional_t<kIsHalf<T>, f32, T>;

// Whether a loop over these types belongs to this build.
template <class... T>
constexpr bool kIsBuiltHere = ((sizeof(InBlock<T>) <= BRAZEN_MASK_BYTES) && ...) &&
                              ((sizeof(InBlock<T>) == BRAZEN_MASK_BYTES) || ...);

template <class T>
struct Reader {
  const T* at;
  i64 step;

  BRAZEN_INLINE Reader(const void* block, bool is_uniform)
      : at(static_cast<const T*>(block)), step(is_uniform ? 0 : kLanes) {}
  BRAZEN_INLINE Vec<T> next(int live) {
    const Vec<T> lanes = load(at, live);
    at += step;
    return lanes;
  }
};

// Calls step(position, live) for each vector. A cheap step is compiled again for whole ones.
template <bool kIsCheap, class Step>
BRAZEN_INLINE void for_each_vector(i64 count, Step step) {
  i64 at = 0;
  if constexpr (kIsCheap) {
#pragma GCC unroll 2
    for (; at + kLanes <= count; at += kLanes) step(at, kLanes);
    if (at < count) step(at, count - at);
  } else {
    for (; at < count; at += kLanes) step(at, lesser(count - at, kLanes));
  }
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): they are the names of parameters.
#define BRAZEN_STEP(at, live) [&](i64 at, int live) __attribute__((always_inline))

}  // namespace
}  // namespace brazen::prelude
