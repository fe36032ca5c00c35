// QR factors as Householder's reflections, with LAPACK's signs.
#pragma once

#include <cstdint>

#include "kernels/cpu/linalg/batches.h"
#include "kernels/cpu/linalg/lapack.h"
#include "kernels/cpu/products/product.h"

namespace brazen::cpu {

// Blocks of them are found by halving, which unlike geqrf's way is all matrix products.
template <class T>
class Reflections {
 public:
  // Below this, they are found and applied one at a time, and only write_q can use them.
  static constexpr int64_t kFewestForBlocks = 4096;

  // `most_columns` is that of any matrix that Q is applied to.
  Reflections(const Matrices& a, int64_t most_columns)
      : a_(a),
        block_(std::clamp<int64_t>(a.shorter(), 1, a.shorter() < kWideFrom ? kNarrow : kWide)),
        values_(a.size()),
        scales_(block_ * a.shorter()),
        work_(block_ * std::max(a.columns, most_columns)) {}

  void factor(const T* matrix) const {
    if (a_.size() == 0) return;
    to_column_major(values_.data(), matrix, a_.rows, a_.columns);
    if (a_.size() < kFewestForBlocks) {
      lapack<T, "geqr2">(a_.rows, a_.columns, values_, a_.rows, scales_, work_);
    } else {
      lapack<T, "geqrt">(a_.rows, a_.columns, block_, values_, a_.rows, scales_, block_, work_);
    }
  }

  // Row-major.
  void write_r(T* r, int64_t rows) const {
    copy_transposed(r, a_.columns, values_.data(), a_.rows, a_.columns, rows);
    for (int64_t row = 1; row < rows; ++row) {
      std::fill_n(r + row * a_.columns, std::min(row, a_.columns), T(0));
    }
  }

  // The rest are on column-major matrices with the rows of the factored one.
  void write_q(T* q, int64_t columns) const {
    if (a_.size() < kFewestForBlocks) {
      std::copy_n(values_.data(), a_.rows * a_.shorter(), q);
      lapack<T, "org2r", "ung2r">(a_.rows, columns, a_.shorter(), q, a_.rows, scales_, work_);
      return;
    }
    set_identity(q, columns, a_.rows);
    // From the last block back, each changes only what is below and to the right of its corner.
    for (int64_t number = pieces_in(a_.shorter(), block_); number-- > 0;) {
      const Range block = Range{0, a_.shorter()}.piece(number, block_);
      const int64_t corner = block.begin * a_.rows + block.begin;
      const int64_t width = columns - block.begin;
      blas<T, "larfb">('L', 'N', 'F', 'C', a_.rows - block.begin, width, block.size(),
                       &values_[corner], a_.rows, &scales_[block.begin * block_], block_,
                       q + corner, a_.rows, work_, width);
    }
  }
  void apply_q(T* matrix, int64_t columns) const { apply('N', matrix, columns); }
  void undo_q(T* matrix, int64_t columns) const {
    apply(kIsComplex<T> ? 'C' : 'T', matrix, columns);
  }

 private:
  static constexpr int64_t kWideFrom = 512;
  static constexpr int64_t kNarrow = 32;
  static constexpr int64_t kWide = 96;

  void apply(char form, T* matrix, int64_t columns) const {
    lapack<T, "gemqrt">('L', form, a_.rows, columns, a_.shorter(), block_, values_, a_.rows,
                        scales_, block_, matrix, a_.rows, work_);
  }

  Matrices a_;
  int64_t block_;
  Scratch<T> values_;
  Scratch<T> scales_;
  Scratch<T> work_;
};

}  // namespace brazen::cpu
