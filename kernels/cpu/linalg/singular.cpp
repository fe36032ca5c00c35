// Singular values and vectors, and least squares by way of them.
#include <optional>

#include "kernels/cpu/linalg/batches.h"
#include "kernels/cpu/linalg/jacobi.h"
#include "kernels/cpu/linalg/lapack.h"
#include "kernels/cpu/linalg/linalg.h"
#include "kernels/cpu/linalg/tall_qr.h"

namespace brazen::cpu {
namespace {

template <class T>
class SingularVectors {
 public:
  SingularVectors(const Matrices& a, Vectors vectors)
      : a_(a),
        job_(vectors == Vectors::none      ? 'N'
             : vectors == Vectors::reduced ? 'S'
                                           : 'A'),
        u_columns_(job_ == 'N' ? 0 : a.vector_count(vectors, a.rows)),
        vh_rows_(job_ == 'N' ? 0 : a.vector_count(vectors, a.columns)),
        matrix_(a.size()),
        u_(a.rows * u_columns_),
        vh_(vh_rows_ * a.columns),
        reals_(kIsComplex<T> ? real_count() : 0),
        integers_(8 * a.shorter()),
        work_(work_length()) {}

  void compute(const void* x, int64_t index, void* u, void* values, void* vh) const {
    if (a_.size() == 0) {
      set_identity(u_.data(), u_columns_, a_.rows);
      set_identity(vh_.data(), a_.columns, vh_rows_);
    } else {
      to_column_major(matrix_.data(), finite_matrix<T>(a_, x, index), a_.rows, a_.columns);
      if (!call(matrix_at<Real<T>>(values, index, a_.shorter()), work_.data(), work_.size()))
        refuse(a_, index, Unfit::not_converging);
    }
    to_row_major(matrix_at<T>(u, index, a_.rows * u_columns_), u_.data(), a_.rows, u_columns_);
    to_row_major(matrix_at<T>(vh, index, vh_rows_ * a_.columns), vh_.data(), vh_rows_, a_.columns);
  }

 private:
  // No query gives this one.
  int64_t real_count() const {
    const int64_t shorter = a_.shorter();
    if (job_ == 'N') return 7 * shorter;
    return std::max(5 * shorter * (shorter + 1), 2 * a_.size() + shorter * (2 * shorter + 1));
  }

  int64_t work_length() const {
    T length = 0;
    if (a_.size() != 0) call(nullptr, &length, kQuery);
    // The answer can overflow. This much is always needed, and is refused if it is too much.
    const int64_t least = job_ == 'N' ? 0 : (kIsComplex<T> ? 1 : 4) * a_.shorter() * a_.shorter();
    return std::max(asked_length(length), least);
  }

  bool call(Real<T>* values, T* work, int64_t length) const {
    const auto with = [&](const auto&... spaces) {
      return lapack<T, "gesdd">(job_, a_.rows, a_.columns, matrix_, a_.rows, values, u_, a_.rows,
                                vh_, std::max<int64_t>(vh_rows_, 1), work, length, spaces...);
    };
    return kIsComplex<T> ? with(reals_, integers_) : with(integers_);
  }

  Matrices a_;
  char job_;
  int64_t u_columns_;
  int64_t vh_rows_;
  Scratch<T> matrix_;
  Scratch<T> u_;
  Scratch<T> vh_;
  Scratch<Real<T>> reals_;
  Scratch<int> integers_;
  Scratch<T> work_;
};

// LAPACK starts on such a matrix with its QR factors too, but finds them more slowly.
bool is_tall(const Matrices& a) {
  return a.rows >= 2 * a.columns && a.size() >= kFewestElementsForBlocks;
}

// The square R of a tall matrix.
template <class T>
struct Triangle {
  Triangle(const Matrices& a, const T* matrix)
      : layout{a.dtype, 1, a.columns, a.columns}, factors(a, matrix), values(layout.size()) {
    factors.write_r(values.data());
  }

  // LAPACK scales a matrix whose columns are too long for the dtype.
  bool has_overflowed() const { return !are_finite(values.data(), layout.size()); }

  Matrices layout;
  TallQr<T> factors;
  Scratch<T> values;
};

// Says whether it has written the results, as does tall_fit.
template <class T>
bool tall_svd(const Matrices& a, const void* x, int64_t index, Vectors vectors, void* u,
              void* values, void* vh) {
  if (!is_tall(a) || vectors == Vectors::complete) return false;
  const Triangle<T> r(a, finite_matrix<T>(a, x, index));
  if (r.has_overflowed()) return false;
  const Scratch<T> top(r.layout.size());
  SingularVectors<T>(r.layout, vectors)
      .compute(r.values.data(), 0, top.data(), matrix_at<Real<T>>(values, index, a.columns),
               matrix_at<T>(vh, index, r.layout.size()));
  if (u != nullptr) r.factors.expand(top.data(), a.columns, matrix_at<T>(u, index, a.size()));
  return true;
}

template <class T>
const T* finite_right_side(const Matrices& a, const LeastSquares& problem) {
  return finite_matrix<T>({a.dtype, 1, a.rows, problem.columns}, problem.right, 0);
}

template <class T>
void fit(const Matrices& a, const void* x, const LeastSquares& problem) {
  const Scratch<T> matrix(a.size());
  to_column_major(matrix.data(), finite_matrix<T>(a, x, 0), a.rows, a.columns);
  // The solution takes the place of the right side, of which LAPACK needs at least one column.
  const int64_t stride = std::max(a.rows, a.columns);
  const int64_t columns = std::max<int64_t>(problem.columns, 1);
  const Scratch<T> sides(stride * columns);
  std::fill_n(sides.data(), sides.size(), T(0));
  const T* right = finite_right_side<T>(a, problem);
  copy_transposed(sides.data(), stride, right, problem.columns, a.rows, problem.columns);
  int rank = 0;
  const auto call = [&](T* work, int64_t length, Real<T>* reals, int* integers) {
    const auto with = [&](const auto&... spaces) {
      return lapack<T, "gelsd">(a.rows, a.columns, columns, matrix, a.rows, sides, stride,
                                problem.singular_values, static_cast<Real<T>>(problem.cutoff),
                                &rank, work, length, spaces...);
    };
    return kIsComplex<T> ? with(reals, integers) : with(integers);
  };
  if (a.size() == 0) {
    std::fill_n(sides.data(), sides.size(), T(0));
  } else {
    T length = 0;
    Real<T> real_count = 0;
    int integer_count = 0;
    call(&length, kQuery, &real_count, &integer_count);
    const Scratch<T> work(asked_length(length));
    // A float32 may have rounded this count down.
    const Scratch<Real<T>> reals(asked_length(real_count * 1.001));
    const Scratch<int> integers(integer_count);
    if (!call(work.data(), work.size(), reals.data(), integers.data()))
      refuse(a, 0, Unfit::not_converging);
  }
  *problem.rank = rank;
  copy_transposed(static_cast<T*>(problem.solution), problem.columns, sides.data(), stride,
                  problem.columns, a.columns);
}

template <class T>
bool tall_fit(const Matrices& a, const void* x, LeastSquares problem) {
  if (!is_tall(a) || problem.columns == 0) return false;
  const Triangle<T> r(a, finite_matrix<T>(a, x, 0));
  const Scratch<T> top(a.columns * problem.columns);
  r.factors.compress(finite_right_side<T>(a, problem), problem.columns, top.data());
  if (r.has_overflowed() || !are_finite(top.data(), top.size())) return false;
  problem.right = top.data();
  fit<T>(r.layout, r.values.data(), problem);
  return true;
}

}  // namespace

void svd(const Matrices& a, const void* x, Vectors vectors, void* u, void* values, void* vh) {
  with_element_type(a.dtype, [&]<class T> {
    share_out(a, 16, [&](Indices indices, bool is_alone) {
      const OpenBlasThreads threads(is_alone);
      std::optional<SingularVectors<T>> solver;
      for (const int64_t index : indices) {
        if (suits_rotations(a) && svd_by_rotations(a, index, x, u, values, vh)) continue;
        if (tall_svd<T>(a, x, index, vectors, u, values, vh)) continue;
        if (!solver) solver.emplace(a, vectors);
        solver->compute(x, index, u, values, vh);
      }
    });
  });
}

void least_squares(const Matrices& a, const void* x, const LeastSquares& problem) {
  with_element_type(a.dtype, [&]<class T> {
    share_out(a, 8, [&](Indices /*indices*/, bool is_alone) {
      const OpenBlasThreads threads(is_alone);
      if (!tall_fit<T>(a, x, problem)) fit<T>(a, x, problem);
    });
  });
}

}  // namespace brazen::cpu
