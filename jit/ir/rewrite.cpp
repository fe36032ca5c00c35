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
    if (term.coefficient == source_.space.axes[unrolled_axis_].extent)
      term.coefficient = pin(term.coefficient);
  }
}

int Rewriter::unroll_reduction(const Instruction& reduction) {
  const Op op = combining_op(reduction.op, reduction.dtype);
  int total = copy_at(reduction.operand_slots[0], 0);
  // A sum starts from +0, which only shows if every term is -0. A square never is.
  const Instruction first = target[total];
  const bool is_square =
      first.op == Op::multiply && first.operand_slots[0] == first.operand_slots[1];
  if (op == Op::add && is_float(reduction.dtype) && !is_square) {
    const int zero = target.add({.code = Code::constant, .dtype = reduction.dtype});
    total = target.add_map(op, reduction.dtype, zero, total);
  }
  for (int position = 1; position < unrolled_extent_; ++position) {
    const int term = copy_at(reduction.operand_slots[0], position);
    total = target.add_map(op, reduction.dtype, total, term);
  }
  return total;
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
