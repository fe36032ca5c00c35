#include "kernels/cpu/linalg/batches.h"
#include "kernels/cpu/linalg/lapack.h"
#include "kernels/cpu/linalg/linalg.h"
#include "kernels/cpu/products/product.h"

namespace brazen::cpu {
namespace {

// Householder's reflections. Blocks of them are found by halving, which unlike geqrf's column by
// column is all matrix products.
template <class T>
class Reflections {
 public:
  Reflections(const Matrices& a, int64_t q_columns)
      : a_(a),
        q_columns_(q_columns),
        block_(a.size() < kBlocksFrom
                   ? 1
                   : std::min(a.shorter(), a.shorter() < kWideFrom ? kNarrow : kWide)),
        values_(a.size()),
        scales_(block_ * a.shorter()),
        work_(block_ * std::max(a.columns, q_columns)),
        q_(a.rows * q_columns) {}

  void factor(const T* matrix) {
    to_column_major(values_.data(), matrix, a_.rows, a_.columns);
    if (block_ == 1) {
      lapack<T, "geqr2">(a_.rows, a_.columns, values_, a_.rows, scales_, work_);
    } else {
      lapack<T, "geqrt">(a_.rows, a_.columns, block_, values_, a_.rows, scales_, block_, work_);
    }
  }

  void write_r(T* r, int64_t rows) const {
    copy_transposed(r, a_.columns, values_.data(), a_.rows, a_.columns, rows);
    for (int64_t row = 1; row < rows; ++row) {
      std::fill_n(r + row * a_.columns, std::min(row, a_.columns), T(0));
    }
  }

  void write_q(T* q) const {
    if (block_ == 1) {
      std::copy_n(values_.data(), a_.rows * a_.shorter(), q_.data());
      lapack<T, "org2r", "ung2r">(a_.rows, q_columns_, a_.shorter(), q_, a_.rows, scales_, work_);
    } else {
      set_identity(q_.data(), q_columns_, a_.rows);
      // From the last block back, each changes only what is below and to the right of its corner.
      for (int64_t number = pieces_in(a_.shorter(), block_); number-- > 0;) {
        const Range block = Range{0, a_.shorter()}.piece(number, block_);
        const int64_t corner = block.begin * a_.rows + block.begin;
        blas<T, "larfb">('L', 'N', 'F', 'C', a_.rows - block.begin, q_columns_ - block.begin,
                         block.size(), &values_[corner], a_.rows, &scales_[block.begin * block_],
                         block_, &q_[corner], a_.rows, work_, q_columns_);
      }
    }
    to_row_major(q, q_.data(), a_.rows, q_columns_);
  }

 private:
  static constexpr int64_t kBlocksFrom = 4096;
  static constexpr int64_t kWideFrom = 512;
  static constexpr int64_t kNarrow = 32;
  static constexpr int64_t kWide = 96;

  Matrices a_;
  int64_t q_columns_;
  int64_t block_;
  Scratch<T> values_;
  Scratch<T> scales_;
  Scratch<T> work_;
  Scratch<T> q_;
};

}  // namespace

void qr(const Matrices& a, const void* x, Vectors vectors, void* q, void* r) {
  const int64_t inner = a.vector_count(vectors, a.rows);
  with_element_type(a.dtype, [&]<class T> {
    share_out(a, 4, [&](Indices indices, bool is_alone) {
      const OpenBlasThreads threads(is_alone);
      Reflections<T> reflections(a, q != nullptr ? inner : 0);
      for (const int64_t index : indices) {
        reflections.factor(matrix_at<T>(x, index, a.size()));
        if (r != nullptr) reflections.write_r(matrix_at<T>(r, index, inner * a.columns), inner);
        if (q != nullptr) reflections.write_q(matrix_at<T>(q, index, a.rows * inner));
      }
    });
  });
}

}  // namespace brazen::cpu
