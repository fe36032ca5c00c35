#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "kernels/cpu/linalg/linalg.h"
#include "kernels/cpu/linalg/tall_qr.h"

namespace brazen::cpu {
namespace {

constexpr int64_t kLongestSmallSide = 24;

// The same reflections, one at a time and row-major.
template <class T>
class SmallReflections {
 public:
  explicit SmallReflections(const Matrices& a) : a_(a) {}

  // False if a sum of squares is too large, too small or NaN, which takes LAPACK's care.
  bool factor(const T* matrix) {
    std::copy_n(matrix, a_.size(), values_.begin());
    for (int64_t step = 0; step < a_.shorter(); ++step) {
      const T corner = at(step, step);
      Real<T> others = squared(std::imag(corner));
      bool is_reflected = std::imag(corner) != 0;
      for (int64_t row = step + 1; row < a_.rows; ++row) {
        others += squared(std::real(at(row, step))) + squared(std::imag(at(row, step)));
        is_reflected |= at(row, step) != T(0);
      }
      scales_[step] = 0;
      if (!is_reflected) continue;
      const Real<T> total = others + squared(std::real(corner));
      if (!(total > Limits::min() / Limits::epsilon() && total < Limits::max())) return false;
      const Real<T> length = -std::copysign(std::sqrt(total), std::real(corner));
      const T shrink = Real<T>(1) / (corner - length);
      for (int64_t row = step + 1; row < a_.rows; ++row) at(row, step) *= shrink;
      scales_[step] = (length - corner) / length;
      at(step, step) = length;
      reflect(step, conjugate(scales_[step]), values_.data(), a_.columns, step + 1);
    }
    return true;
  }

  void write_r(T* r, int64_t rows) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < a_.columns; ++column) {
        r[row * a_.columns + column] = column < row ? T(0) : at(row, column);
      }
    }
  }

  void write_q(T* q, int64_t columns) {
    set_identity(q, a_.rows, columns);
    for (int64_t step = a_.shorter(); step-- > 0;) reflect(step, scales_[step], q, columns, step);
  }

 private:
  using Limits = std::numeric_limits<Real<T>>;

  static Real<T> squared(Real<T> value) { return value * value; }
  T& at(int64_t row, int64_t column) { return values_[row * a_.columns + column]; }

  // The vector is 1 at its step, and lies below the diagonal from there on.
  void reflect(int64_t step, T scale, T* matrix, int64_t columns, int64_t first) {
    if (scale == T(0)) return;
    for (T* column = matrix + first; column != matrix + columns; ++column) {
      T along = column[step * columns];
      for (int64_t row = step + 1; row < a_.rows; ++row) {
        along += conjugate(at(row, step)) * column[row * columns];
      }
      along *= scale;
      column[step * columns] -= along;
      for (int64_t row = step + 1; row < a_.rows; ++row) {
        column[row * columns] -= along * at(row, step);
      }
    }
  }

  Matrices a_;
  std::array<T, kLongestSmallSide * kLongestSmallSide> values_{};
  std::array<T, kLongestSmallSide> scales_{};
};

template <class T>
void write_tall(const Matrices& a, const T* matrix, T* q, T* r) {
  const TallQr<T> factors(a, matrix);
  factors.write_r(r);
  if (q == nullptr) return;
  const Scratch<T> identity(a.columns * a.columns);
  set_identity(identity.data(), a.columns, a.columns);
  factors.expand(identity.data(), a.columns, q);
}

template <class T>
void qr_run(const Matrices& a, Indices indices, const void* x, int64_t inner, void* q, void* r) {
  const bool is_small = std::max(a.rows, a.columns) <= kLongestSmallSide;
  SmallReflections<T> small(a);
  std::optional<Reflections<T>> large;
  for (const int64_t index : indices) {
    const T* matrix = matrix_at<T>(x, index, a.size());
    T* to_q = matrix_at<T>(q, index, a.rows * inner);
    T* to_r = matrix_at<T>(r, index, inner * a.columns);
    if (is_small && small.factor(matrix)) {
      if (to_r != nullptr) small.write_r(to_r, inner);
      if (to_q != nullptr) small.write_q(to_q, inner);
      continue;
    }
    if (inner == a.columns && slab_count(a) != 0) {
      write_tall(a, matrix, to_q, to_r);
      continue;
    }
    if (!large) large.emplace(a, a.size() >= kFewestElementsForBlocks ? Blocks::yes : Blocks::no);
    large->factor(matrix);
    if (to_r != nullptr) large->write_r(to_r, inner);
    if (to_q != nullptr) large->write_q(to_q, inner);
  }
}

}  // namespace

void qr(const Matrices& a, const void* x, Vectors vectors, void* q, void* r) {
  with_element_type(a.dtype, [&]<class T> {
    share_out(a, 4, [&](Indices indices, bool is_alone) {
      const OpenBlasThreads threads(is_alone);
      qr_run<T>(a, indices, x, a.vector_count(vectors, a.rows), q, r);
    });
  });
}

}  // namespace brazen::cpu
