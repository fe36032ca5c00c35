// What a user's scalar C++ relies on, on every device. See ops/expression/compile.cpp.
#pragma once

namespace brazen::user_code {

namespace sized_types {
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using size_t = unsigned long;
}  // namespace sized_types

// After the integer promotions.
template <class T>
constexpr bool kIsInteger = false;
template <>
inline constexpr bool kIsInteger<int> = true;
template <>
inline constexpr bool kIsInteger<unsigned> = true;
template <>
inline constexpr bool kIsInteger<long> = true;
template <>
inline constexpr bool kIsInteger<unsigned long> = true;
template <>
inline constexpr bool kIsInteger<long long> = true;
template <>
inline constexpr bool kIsInteger<unsigned long long> = true;

template <class T, class Real>
auto float_or() {
  if constexpr (kIsInteger<T>) {
    return Real();
  } else {
    return T();
  }
}
template <class T, class Real>
using FloatOr = decltype(float_or<T, Real>());

// Its place in DType.
template <class T>
constexpr int dtype_number() {
  static_assert(sizeof(T) <= 8, "the value of the expression must be a number of up to 64 bits");
  constexpr int kWidth = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
  if (!kIsInteger<decltype(T() + 0)>) return 9 + kWidth;
  if (T(2) == T(1)) return 0;
  return (T(-1) < T(1) ? 1 : 5) + kWidth;
}

// Division that does not trap: a divisor of 0 gives 0, and the smallest integer over -1 wraps.
template <class A, class B>
constexpr auto quotient(const A& a, const B& b) {
  using Result = decltype(a / b);
  if constexpr (kIsInteger<Result>) {
    if (b == 0) return Result(0);
    if (Result(-1) < 1 && Result(b) == Result(-1)) return Result(0ULL - Result(a));
  }
  return a / b;
}

template <class A, class B>
constexpr auto rest(const A& a, const B& b) {
  using Result = decltype(a % b);
  if constexpr (kIsInteger<Result>) {
    if (b == 0 || (Result(-1) < 1 && Result(b) == Result(-1))) return Result(0);
  }
  return a % b;
}

template <class T>
struct Side {
  T value;
};

// Stands between the two sides of a division.
struct Total {
  template <class B>
  constexpr Side<B> operator=(B b) const {  // NOLINT(*-assign*)
    return {b};
  }
};

template <class A>
constexpr Side<A> operator/(A a, Total /*marker*/) {
  return {a};
}
template <class A>
constexpr Side<A> operator%(A a, Total /*marker*/) {
  return {a};
}
template <class A, class B>
constexpr auto operator/(Side<A> a, B b) {
  return quotient(a.value, b);
}
template <class A, class B>
constexpr auto operator%(Side<A> a, B b) {
  return rest(a.value, b);
}
template <class A, class B>
constexpr A& operator/=(A& a, Side<B> b) {
  return a = quotient(a, b.value);
}
template <class A, class B>
constexpr A& operator%=(A& a, Side<B> b) {
  return a = rest(a, b.value);
}

}  // namespace brazen::user_code
