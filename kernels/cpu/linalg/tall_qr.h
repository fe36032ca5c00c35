// The reduced QR factors of a tall matrix. A very tall one is cut into slabs of rows, which are
// factored in parallel and in cache, and then so are their triangles stacked. The top square joins
// that stack as it is, which gives R the signs that LAPACK's reflections would.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "core/interruption.h"
#include "kernels/cpu/linalg/reflections.h"
#include "kernels/cpu/parallel.h"

namespace brazen::cpu {

// None if they would be too few to share out.
inline int64_t slab_count(const Matrices& a) {
  constexpr int64_t kFewestElements = 1 << 15;
  if (a.columns == 0) return 0;
  const int64_t count = (a.rows - a.columns) / std::max(8 * a.columns, kFewestElements / a.columns);
  return count >= std::max(4, thread_count()) ? count : 0;
}

// Every matrix here is row-major.
// NOLINTBEGIN(misc-no-recursion): a stack has about an eighth of the rows.
template <class T>
class TallQr {
 public:
  TallQr(const Matrices& a, const T* matrix) : a_(a), slabs_(slab_count(a)) {
    if (slabs_.empty()) {
      whole_.emplace(a, Blocks::yes).factor(matrix);
      return;
    }
    const int64_t order = a.columns;
    const Scratch<T> stack(stack_rows() * order);
    std::copy_n(matrix, order * order, stack.data());
    for_each_slab([&](int64_t number, Range rows) {
      Reflections<T>& slab =
          slabs_[number].emplace(Matrices{a.dtype, 1, rows.size(), order}, Blocks::yes);
      slab.factor(matrix + rows.begin * order);
      slab.write_r(&stack[(number + 1) * order * order], order);
    });
    stack_ = std::make_unique<TallQr>(Matrices{a.dtype, 1, stack_rows(), order}, stack.data());
  }

  void write_r(T* r) const { whole_ ? whole_->write_r(r, a_.columns) : stack_->write_r(r); }

  // These two are as those of Reflections.
  void expand(const T* top, int64_t columns, T* result) const {
    if (whole_) return whole_->expand(top, columns, result);
    const int64_t size = a_.columns * columns;
    const Scratch<T> stack(stack_rows() * columns);
    stack_->expand(top, columns, stack.data());
    std::copy_n(stack.data(), size, result);
    for_each_slab([&](int64_t number, Range rows) {
      slabs_[number]->expand(&stack[(number + 1) * size], columns, result + rows.begin * columns);
    });
  }

  void compress(const T* matrix, int64_t columns, T* top) const {
    if (whole_) return whole_->compress(matrix, columns, top);
    const int64_t size = a_.columns * columns;
    const Scratch<T> stack(stack_rows() * columns);
    std::copy_n(matrix, size, stack.data());
    for_each_slab([&](int64_t number, Range rows) {
      slabs_[number]->compress(matrix + rows.begin * columns, columns, &stack[(number + 1) * size]);
    });
    stack_->compress(stack.data(), columns, top);
  }

 private:
  int64_t stack_rows() const { return (std::ssize(slabs_) + 1) * a_.columns; }

  void for_each_slab(const auto& body) const {
    const OpenBlasThreads one_each(false);
    const int64_t count = std::ssize(slabs_);
    const auto edge = [&](int64_t number) {
      return a_.columns + (a_.rows - a_.columns) * number / count;
    };
    parallel_for(count, thread_count(), [&](int64_t begin, int64_t end, int /*thread*/) {
      for (int64_t number = begin; number < end; ++number) {
        check_interrupt();
        body(number, Range{edge(number), edge(number + 1)});
      }
    });
  }

  Matrices a_;
  std::vector<std::optional<Reflections<T>>> slabs_;
  std::unique_ptr<TallQr> stack_;
  std::optional<Reflections<T>> whole_;  // if there are no slabs
};
// NOLINTEND(misc-no-recursion)

}  // namespace brazen::cpu
