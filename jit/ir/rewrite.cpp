#include "jit/ir/rewrite.h"

namespace brazen::jit {

Rewriter::Rewriter(const Phase& source) : target(source.space), source_(source) {
  for (int axis = 0; axis < std::ssize(source.space.axes); ++axis) {
    replacements_.push_back(source.space.variable(axis));
  }
}

void Rewriter::unroll(int axis) {
  unrolled_axis_ = axis;
  unrolled_extent_ = static_cast<int>(pin(source_.space.axes[axis].extent).hint());
}

// Recursion is as deep as one kernel, which the fuser caps.
int Rewriter::copy_at(int id, int position) {
  if (!contains(source_[id].axes, unrolled_axis_)) position = kNone;
  if (const auto known = copies_.find({id, position}); known != copies_.end()) return known->second;
  Instruction value = source_[id];
  if (value.is_reduce() && value.axis == unrolled_axis_) {
    return copies_[{id, position}] = unroll_reduction(value);
  }
  for (int& operand : value.operand_slots) {
    if (operand != kNone) operand = copy_at(operand, position);
  }
  if (value.has_index()) {
    if (position != kNone) replacements_[unrolled_axis_] = target.space.constant(position);
    value.index = target.space.substitute(source_.space, value.index, replacements_);
    if (unrolled_axis_ != kNone) pin_strides(value.index);
  }
  return copies_[{id, position}] = target.add(std::move(value));
}

// A step over the unrolled axis is a constant now, and one of 2 needs only shuffles.
void Rewriter::pin_strides(Index& index) const {
  for (Term& term : index.terms) {
    if (term.coefficient.hint() == unrolled_extent_) term.coefficient = pin(term.coefficient);
  }
}

// In the order of kSumRuns and a CPU's prelude, if it is not short.
int Rewriter::unroll_reduction(const Instruction& reduction) {
  const Op op = combining_op(reduction.op, reduction.dtype);
  const auto join = [&](int one, int other) {
    return target.add_map(op, reduction.dtype, one, other);
  };
  const int runs = unrolled_extent_ <= kShortExtent ? 1 : kSumRuns;
  // Those from `first` on, `step` apart, folded by halves. Depth first, so that few are live.
  const auto total_of = [&](this const auto& self, int first, int step) -> int {
    if (step < runs) {
      const int lower = self(first, 2 * step);
      return join(lower, self(first + step, 2 * step));
    }
    int total = copy_at(reduction.operand_slots[0], first);
    for (int position = first + runs; position < unrolled_extent_; position += runs)
      total = join(total, copy_at(reduction.operand_slots[0], position));
    return total;
  };
  const int total = total_of(0, 1);
  // A sum starts from +0, which only shows if every term is -0. A square never is.
  const Instruction& term = source_[reduction.operand_slots[0]];
  const bool is_square = term.op == Op::multiply && term.operand_slots[0] == term.operand_slots[1];
  if (op != Op::add || !is_float(reduction.dtype) || is_square) return total;
  return join(total, target.add({.code = Code::constant, .dtype = reduction.dtype}));
}

Phase Rewriter::finish() {
  for (int id = 0; id < source_.size(); ++id) {
    if (!source_[id].is_store()) continue;
    const int copies = contains(source_[id].axes, unrolled_axis_) ? unrolled_extent_ : 1;
    for (int position = 0; position < copies; ++position) copy_at(id, position);
  }
  // Folding may have left values that nothing reads.
  return unrolled_axis_ == kNone ? std::move(target) : Rewriter(target).finish();
}

}  // namespace brazen::jit
