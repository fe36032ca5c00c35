// LU factors of a matrix so small that a call of LAPACK would cost more than its arithmetic.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "kernels/cpu/linalg/elements.h"

namespace brazen::cpu {

inline constexpr int kLargestSmallOrder = 10;

// With rows exchanged as LAPACK does. A `kOrder` other than 0 is the order, and unrolls the loops.
template <class T, int kOrder>
class SmallLu {
 public:
  explicit SmallLu(std::int64_t order) : order_(static_cast<int>(order)) {}

  int order() const { return kOrder != 0 ? kOrder : order_; }
  T& pivot(int step) { return at(step, step); }
  bool was_exchanged(int step) const { return partners_[step] != step; }

  void factor(const T* matrix) {
    std::copy_n(matrix, order() * order(), values_.begin());
#pragma GCC unroll 4
    for (int step = 0; step < order(); ++step) {
      int best = step;
      for (int row = step + 1; row < order(); ++row) {
        best = rough_magnitude(at(row, step)) > rough_magnitude(at(best, step)) ? row : best;
      }
      partners_[step] = best;
      exchange_rows(values_.data(), step, order());
      eliminate_below(step);
    }
  }

  // In place, on a row-major right side.
  void solve(T* right, std::int64_t columns) {
    if (columns == 1) return solve_for<1>(right, 1);
    if (kOrder != 0 && columns == kOrder) return solve_for<kOrder>(right, kOrder);
    solve_for<0>(right, static_cast<int>(columns));
  }

  void invert(T* inverse) {
    for (int row = 0; row < order(); ++row) {
      for (int column = 0; column < order(); ++column) {
        inverse[row * order() + column] = row == column ? 1 : 0;
      }
    }
    solve(inverse, order());
  }

 private:
  static constexpr int kCapacity = kOrder != 0 ? kOrder : kLargestSmallOrder;

  T& at(int row, int column) { return values_[row * order() + column]; }

  // It has no branch, since a pivot's place cannot be predicted.
  void exchange_rows(T* matrix, int step, int columns) const {
    for (int column = 0; column < columns; ++column) {
      std::swap(matrix[step * columns + column], matrix[partners_[step] * columns + column]);
    }
  }

  static void subtract_multiple(T* __restrict to, T factor, const T* __restrict from, int count) {
#pragma GCC unroll 4
    for (int each = 0; each < count; ++each) to[each] -= factor * from[each];
  }

  void eliminate_below(int step) {
    const T divisor = pivot(step) == T(0) ? T(1) : pivot(step);
#pragma GCC unroll 4
    for (int row = step + 1; row < order(); ++row) {
      at(row, step) /= divisor;
      subtract_multiple(&at(row, step) + 1, at(row, step), &pivot(step) + 1, order() - step - 1);
    }
  }

  template <int kColumns>
  void solve_for(T* __restrict right, int given_columns) {
    const int columns = kColumns != 0 ? kColumns : given_columns;
    const auto line = [&](int row) { return right + row * columns; };
    for (int step = 0; step < order(); ++step) exchange_rows(right, step, columns);
#pragma GCC unroll 4
    for (int step = 0; step < order(); ++step) {
      for (int row = step + 1; row < order(); ++row) {
        subtract_multiple(line(row), at(row, step), line(step), columns);
      }
    }
#pragma GCC unroll 4
    for (int step = order() - 1; step >= 0; --step) {
      for (int column = 0; column < columns; ++column) line(step)[column] /= pivot(step);
      for (int row = 0; row < step; ++row) {
        subtract_multiple(line(row), at(row, step), line(step), columns);
      }
    }
  }

  int order_;
  std::array<T, kCapacity * kCapacity> values_{};
  std::array<int, kCapacity> partners_{};
};

}  // namespace brazen::cpu
