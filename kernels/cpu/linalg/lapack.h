// Calls of BLAS and LAPACK in the bundled OpenBLAS, whose matrices are column-major.
//
// blas<T, "gemm">('N', 'N', rows, ...) takes Fortran's arguments in Fortran's order, with scalars
// by value. A second name is for complex types.
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <string>
#include <type_traits>

#include "core/error.h"
#include "kernels/cpu/linalg/elements.h"
#include "kernels/cpu/products/openblas.h"

namespace brazen::cpu {

template <std::size_t kSize>
struct RoutineName {
  // NOLINTNEXTLINE(*-explicit-*)
  consteval RoutineName(const char (&name)[kSize]) { std::copy_n(name, kSize, text.begin()); }

  std::array<char, kSize> text{};
};

// As the length of a workspace, it asks for the best length, which comes back in its first element.
inline constexpr int kQuery = -1;

namespace detail {

template <class Argument>
auto to_fortran(const Argument& argument) {
  if constexpr (requires { argument.data(); }) {
    return argument.data();
  } else if constexpr (std::same_as<Argument, std::int64_t>) {
    if (argument > INT_MAX) throw ValueError("the matrix is too large for LAPACK's 32-bit indices");
    return static_cast<int>(argument);
  } else {
    return argument;
  }
}

template <class Argument>
const void* address_of(const Argument& argument) {
  if constexpr (std::is_pointer_v<Argument>) {
    return argument;
  } else {
    return &argument;
  }
}

template <class... Arguments>
void call_fortran(void* routine, const Arguments&... arguments) {
  // The length of each character argument follows the rest, and any further ones are ignored.
  constexpr std::size_t kOne = 1;
  using Routine =
      void(decltype(address_of(arguments))..., std::size_t, std::size_t, std::size_t, std::size_t);
  reinterpret_cast<Routine*>(routine)(address_of(arguments)..., kOne, kOne, kOne, kOne);
}

}  // namespace detail

template <class T, RoutineName kRealName, RoutineName kComplexName = kRealName, class... Arguments>
void blas(const Arguments&... arguments) {
  constexpr char kLetter = (kIsComplex<T> ? "cz" : "sd")[sizeof(Real<T>) == sizeof(double)];
  static void* const routine = openblas_function(
      kLetter + std::string(kIsComplex<T> ? kComplexName.text.data() : kRealName.text.data()) +
      '_');
  detail::call_fortran(routine, detail::to_fortran(arguments)...);
}

// For a routine whose last argument is INFO. Says whether that is zero.
template <class T, RoutineName kRealName, RoutineName kComplexName = kRealName, class... Arguments>
bool lapack(const Arguments&... arguments) {
  int info = 0;
  blas<T, kRealName, kComplexName>(arguments..., &info);
  if (info < 0) {
    throw ValueError("LAPACK's " + std::string(kRealName.text.data()) + " refused argument " +
                     std::to_string(-info) + "; the matrix may be too large for its workspace");
  }
  return info == 0;
}

// From the answer to kQuery.
template <class T>
std::int64_t asked_length(T answer) {
  return static_cast<std::int64_t>(std::real(answer));
}

}  // namespace brazen::cpu
