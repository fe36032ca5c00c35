// Single numbers on the host, and their conversion to and from an element's storage bits.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>

#include "core/dtype.h"

namespace brazen {

static_assert(std::endian::native == std::endian::little, "elements are the low bytes of bits");

// Holds every int64 and every uint64.
__extension__ using WideInteger = __int128;

template <class T>
concept Number = std::is_arithmetic_v<T> && sizeof(T) <= 8;

// std::complex, whose header is slow to compile.
template <class T>
concept ComplexNumber = std::floating_point<typename T::value_type> && sizeof(T) <= 16 &&
                        requires(T number) { number.imag(); };

template <class T>
concept Element = Number<T> || ComplexNumber<T>;

template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (ComplexNumber<T>) return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  if constexpr (std::same_as<T, bool>) return DType::boolean;
  if constexpr (std::floating_point<T>) return sizeof(T) == 4 ? DType::float32 : DType::float64;
  const DType narrowest = std::is_signed_v<T> ? DType::int8 : DType::uint8;
  return static_cast<DType>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
}();

// A number with a kind but no dtype: it is weak, and takes the dtype of the array that it meets.
class Scalar {
 public:
  template <Number T>
  Scalar(T value) : real_(static_cast<double>(value)) {  // NOLINT(*-explicit-*)
    if constexpr (std::integral<T>) {
      integer_ = +value;
      kind_ = std::same_as<T, bool> ? Kind::boolean : Kind::signed_integer;
    }
  }
  template <ComplexNumber T>
  Scalar(T value) : Scalar(complex(value.real(), value.imag())) {}  // NOLINT(*-explicit-*)
  static Scalar complex(double real, double imag);
  // An integer too large for 64 bits, known only by the nearest double.
  static Scalar huge_integer(double nearest);
  static Scalar from_bits(std::uint64_t bits, DType dtype);
  // Element `position` of dense data.
  static Scalar from_element(const void* data, std::int64_t position, DType dtype);

  bool is_bool() const { return kind_ == Kind::boolean; }
  bool is_float() const { return kind_ == Kind::floating; }
  bool is_complex() const { return kind_ == Kind::complex; }
  WideInteger integer() const { return integer_; }  // unless is_float() or is_complex()
  double real() const { return real_; }
  double imag() const {
    return is_complex() ? std::bit_cast<double>(static_cast<std::uint64_t>(integer_)) : 0;
  }

  // False only for a number outside the range of an integer dtype.
  bool fits(DType dtype) const;
  // Rounds to a float dtype and truncates to an integer one. Throws OverflowError unless it fits,
  // and TypeError for a complex number and a dtype other than bool.
  std::uint64_t bits(DType dtype) const;

  template <Number T>
  T as() const {
    const std::uint64_t storage = bits(dtype_of<T>);
    T value;
    std::memcpy(&value, &storage, sizeof(T));
    return value;
  }
  template <ComplexNumber T>
  T as() const {
    return T(real(), imag());
  }

 private:
  WideInteger integer_ = 0;  // or the bits of an imaginary part
  double real_;
  Kind kind_ = Kind::floating;
};

std::string to_string(const Scalar& scalar);

}  // namespace brazen
