// The element types of generated CUDA kernels. The prelude includes no CUDA header: NVRTC's wheel
// has none.
#pragma once

#define BRAZEN_INLINE __device__ __forceinline__
#define BRAZEN_UNROLL _Pragma("unroll")
#define BRAZEN_NO_UNROLL _Pragma("unroll 1")

namespace brazen::prelude {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

// Storage only. In registers a half type is float32 and b8 is bool.
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
struct b8 {
  u8 bits;  // 0 or 1
};

template <class A, class B>
constexpr bool kIsSame = false;
template <class A>
inline constexpr bool kIsSame<A, A> = true;
template <class T>
constexpr bool kIsFloat = kIsSame<T, f32> || kIsSame<T, f64>;
template <class T>
constexpr bool kIsHalf = kIsSame<T, f16> || kIsSame<T, bf16>;
template <class T>
constexpr bool kIsSigned = kIsSame<T, i8> || kIsSame<T, i16> || kIsSame<T, i32> || kIsSame<T, i64>;

template <bool kCondition, class IfSet, class IfClear>
struct Choice {
  using Type = IfSet;
};
template <class IfSet, class IfClear>
struct Choice<false, IfSet, IfClear> {
  using Type = IfClear;
};
template <bool kCondition, class IfSet, class IfClear>
using Either = typename Choice<kCondition, IfSet, IfClear>::Type;

template <class T>
using Register = Either<kIsHalf<T>, f32, Either<kIsSame<T, b8>, bool, T>>;
// The unsigned type in which a T is computed, so that it wraps.
template <class T>
using Word = Either<sizeof(T) == 8, u64, u32>;

// `To` may be the shorter, and then takes the low bytes.
template <class To, class From>
BRAZEN_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) <= sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

template <class T>
BRAZEN_INLINE T highest() {
  if constexpr (kIsFloat<T>) {
    return bit_cast<f32>(0x7f800000U);
  } else {
    return T(~u64{0} >> (64 - 8 * sizeof(T) + kIsSigned<T>));
  }
}

template <class T>
BRAZEN_INLINE T lowest() {
  if constexpr (kIsFloat<T>) {
    return -highest<T>();
  } else if constexpr (kIsSigned<T>) {
    return -highest<T>() - 1;
  } else {
    return 0;
  }
}

}  // namespace brazen::prelude
