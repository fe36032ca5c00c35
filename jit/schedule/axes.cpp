#include "jit/schedule/axes.h"

#include <algorithm>
#include <optional>

#include "jit/ir/rewrite.h"

namespace brazen::jit {
namespace {

// Leaves room for the block axes of a split reduction.
constexpr std::size_t kMaxAxesAfterSplitting = kMaxAxes - 16;

void collect(const IndexSpace& space, const Index& index, std::vector<const Index*>& indices,
             std::vector<const DerivedAtom*>& atoms) {
  indices.push_back(&index);
  for (const Term& term : index.terms) {
    if (term.atom < kMaxAxes) continue;
    atoms.push_back(&space.derived(term.atom));
    collect(space, atoms.back()->operand, indices, atoms);
  }
}

std::optional<Phase> split_one(const Phase& phase, const DerivedAtom& atom) {
  if (atom.stays_within_axis() || !atom.operand.offset.is(0)) return std::nullopt;
  for (const Term& term : atom.operand.terms) {
    if (term.atom >= kMaxAxes || contains(phase.reduced_axes() | phase.space.row_axes(), term.atom))
      continue;
    const Size extent = phase.space.axes[term.atom].extent;
    const Size inner_extent = atom.bound / term.coefficient;
    if (inner_extent.hint() < 2 || inner_extent.hint() >= extent.hint() ||
        !proven_multiple(atom.bound, term.coefficient) || !proven_multiple(extent, inner_extent)) {
      continue;
    }
    Rewriter rewriter(phase);
    IndexSpace& space = rewriter.target.space;
    space.axes[term.atom].extent = extent / inner_extent;
    const int inner = space.add_axis(inner_extent);
    rewriter.replace_axis(term.atom,
                          space.variable(term.atom) * inner_extent + space.variable(inner));
    return rewriter.finish();
  }
  return std::nullopt;
}

std::optional<Phase> merge_two(const Phase& phase, const std::vector<const Index*>& indices,
                               int outer, int inner) {
  const Size inner_extent = phase.space.axes[inner].extent;
  std::vector<std::pair<Size, Size>> strides;
  for (const Index* index : indices) {
    const std::optional<Size> outer_stride = index->coefficient(outer);
    const std::optional<Size> inner_stride = index->coefficient(inner);
    if (outer_stride.has_value() != inner_stride.has_value()) return std::nullopt;
    if (!outer_stride || !inner_stride) continue;
    strides.emplace_back(*outer_stride, *inner_stride * inner_extent);
    if (strides.back().first.hint() != strides.back().second.hint()) return std::nullopt;
  }
  for (const auto& [actual, needed] : strides) proven_equal(actual, needed);
  Rewriter rewriter(phase);
  IndexSpace& space = rewriter.target.space;
  space.axes[inner].extent = space.axes[outer].extent * inner_extent;
  rewriter.replace_axis(outer, space.constant(0));
  return rewriter.finish();
}

std::optional<Phase> simplify_once(const Phase& phase, bool may_split) {
  std::vector<const Index*> indices;
  std::vector<const DerivedAtom*> atoms;
  for (const Instruction& value : phase.instructions()) {
    if (value.has_index()) collect(phase.space, value.index, indices, atoms);
  }
  if (may_split) {
    if (phase.space.axes.size() >= kMaxAxesAfterSplitting) return std::nullopt;
    for (const DerivedAtom* atom : atoms) {
      if (std::optional<Phase> split = split_one(phase, *atom)) return split;
    }
    return std::nullopt;
  }
  const std::vector<int> free_axes = members(phase.used_axes() & ~phase.reduced_axes());
  for (const int outer : free_axes) {
    for (const int inner : free_axes) {
      if (outer == inner ||
          phase.space.axes[outer].counts_rows != phase.space.axes[inner].counts_rows)
        continue;
      if (std::optional<Phase> merged = merge_two(phase, indices, outer, inner)) return merged;
    }
  }
  return std::nullopt;
}

}  // namespace

Phase simplify_axes(const Phase& phase) {
  Phase simplified = Rewriter(phase).finish();
  for (const bool may_split : {true, false}) {
    while (std::optional<Phase> next = simplify_once(simplified, may_split)) {
      simplified = std::move(*next);
    }
  }
  return simplified;
}

}  // namespace brazen::jit
