// The four element types of linear algebra.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

#include "core/dtype.h"
#include "kernels/cpu/scratch.h"

namespace brazen::cpu {

template <class T>
using Real = decltype(std::real(T()));
template <class T>
inline constexpr bool kIsComplex = !std::floating_point<T>;

// Calls body.operator()<T>().
template <class Body>
void with_element_type(DType dtype, const Body& body) {
  if (dtype == DType::float32) return body.template operator()<float>();
  if (dtype == DType::float64) return body.template operator()<double>();
  if (dtype == DType::complex64) return body.template operator()<std::complex<float>>();
  body.template operator()<std::complex<double>>();
}

// Unlike std::conj, it keeps a real type.
template <class T>
T conjugate(T value) {
  if constexpr (kIsComplex<T>) value.imag(-value.imag());
  return value;
}

// Within a factor of the root of two, which is enough to choose a pivot.
template <class T>
Real<T> rough_magnitude(T value) {
  if constexpr (kIsComplex<T>) return std::abs(value.real()) + std::abs(value.imag());
  return std::abs(value);
}

// The matrix at `index`, among those of `size` elements. A null address stays null.
template <class T>
const T* matrix_at(const void* first, std::int64_t index, std::int64_t size) {
  return first == nullptr ? nullptr : static_cast<const T*>(first) + index * size;
}
template <class T>
T* matrix_at(void* first, std::int64_t index, std::int64_t size) {
  return first == nullptr ? nullptr : static_cast<T*>(first) + index * size;
}

}  // namespace brazen::cpu
