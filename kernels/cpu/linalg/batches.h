// Sharing out matrices among threads, and moving them to and from LAPACK's layout.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <ranges>

#include "kernels/cpu/linalg/elements.h"
#include "kernels/matrices.h"

namespace brazen::cpu {

using Indices = std::ranges::iota_view<std::int64_t, std::int64_t>;

// Calls body(indices, is_alone) on runs of the matrices, in parallel. If they are few and large it
// takes one at a time, and `is_alone` invites the body to use every thread. `cost` is the work on
// each, relative to an LU factorisation.
void share_out(const Matrices& a, double cost, const std::function<void(Indices, bool)>& body);

// to[c * to_stride + r] = from[r * from_stride + c], for elements of 4, 8 or 16 bytes.
void transpose_large(void* to, std::int64_t to_stride, const void* from, std::int64_t from_stride,
                     std::int64_t rows, std::int64_t columns, int element_bytes);

template <class T>
void copy_transposed(T* to, std::int64_t to_stride, const T* from, std::int64_t from_stride,
                     std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t kLarge = 256;
  if (rows * columns >= kLarge)
    return transpose_large(to, to_stride, from, from_stride, rows, columns, sizeof(T));
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      to[column * to_stride + row] = from[row * from_stride + column];
    }
  }
}

template <class T>
void to_column_major(T* to, const T* from, std::int64_t rows, std::int64_t columns) {
  copy_transposed(to, rows, from, columns, rows, columns);
}

template <class T>
void to_row_major(T* to, const T* from, std::int64_t rows, std::int64_t columns) {
  copy_transposed(to, columns, from, rows, columns, rows);
}

// `lines` rows or columns of `length` elements each.
template <class T>
void set_identity(T* matrix, std::int64_t lines, std::int64_t length) {
  std::fill_n(matrix, lines * length, T(0));
  for (std::int64_t at = 0; at < std::min(lines, length); ++at) matrix[at * length + at] = 1;
}

template <class T>
bool are_finite(const T* values, std::int64_t count) {
  using Bits = std::conditional_t<sizeof(Real<T>) == 4, std::uint32_t, std::uint64_t>;
  using Limits = std::numeric_limits<Real<T>>;
  const auto* parts = reinterpret_cast<const Real<T>*>(values);
  // Only the largest exponent carries into the sign. Unlike a comparison, this is vectorised.
  Bits carries = 0;
  for (std::int64_t at = 0; at < count * (kIsComplex<T> ? 2 : 1); ++at) {
    carries |= (std::bit_cast<Bits>(parts[at]) & std::bit_cast<Bits>(Limits::infinity())) +
               std::bit_cast<Bits>(Limits::min());
  }
  return carries >> (8 * sizeof(Bits) - 1) == 0;
}

// The matrix at `index`. These throw LinAlgError unless all of it, or its lower triangle, is
// finite.
template <class T>
const T* finite_matrix(const Matrices& a, const void* x, std::int64_t index) {
  const T* matrix = matrix_at<T>(x, index, a.size());
  if (!are_finite(matrix, a.size())) refuse(a, index, Unfit::not_finite);
  return matrix;
}

template <class T>
const T* finite_triangle(const Matrices& a, const void* x, std::int64_t index) {
  const T* matrix = matrix_at<T>(x, index, a.size());
  for (std::int64_t row = 0; row < a.rows; ++row) {
    if (!are_finite(matrix + row * a.columns, row + 1)) refuse(a, index, Unfit::not_finite);
  }
  return matrix;
}

}  // namespace brazen::cpu
