#include "jit/interpret/address.h"

#include "kernels/cpu/loops/loops.h"

namespace brazen::jit {
namespace {

// Calls `use` with the function that the atom applies, so that a loop in it has no branch.
template <class Use>
auto with_function(DerivedAtom::Kind kind, std::int64_t bound, const Use& use) {
  switch (kind) {
    case DerivedAtom::Kind::quotient:
      return use([=](std::int64_t x) { return x / bound; });
    case DerivedAtom::Kind::remainder:
      return use([=](std::int64_t x) { return x % bound; });
    case DerivedAtom::Kind::clamp:
      return use([=](std::int64_t x) { return std::clamp<std::int64_t>(x, 0, bound - 1); });
    default:
      return use([=](std::int64_t x) { return x < bound ? x : x - bound; });
  }
}

// NOLINTBEGIN(misc-no-recursion): the fuser bounds how deeply atoms nest.
std::int64_t value_of(const Address::Derived& atom, const Frame& frame) {
  return frame.words[atom.coefficient] *
         with_function(atom.kind, frame.words[atom.bound],
                       [&](auto function) { return function(atom.operand->at(frame)); });
}

}  // namespace

std::int64_t Address::derived_part(const Frame& frame) const {
  std::int64_t sum = 0;
  for (const Derived& atom : derived) sum += value_of(atom, frame);
  return sum;
}

void Address::fill(const Frame& frame, int axis, std::int64_t* lanes) const {
  std::int64_t start = affine_part(frame);
  for (const Derived& atom : derived)
    start += contains(atom.axes, axis) ? 0 : value_of(atom, frame);
  const auto moving = std::ranges::find(terms, axis, &Product::variable);
  const std::int64_t count = frame.count;
  cpu::counting_loop(DType::int64)(lanes, count, start,
                                   moving == terms.end() ? 0 : frame.words[moving->coefficient]);
  for (const Derived& atom : derived) {
    if (!contains(atom.axes, axis)) continue;
    std::int64_t operands[kMostBlockLanes];
    atom.operand->fill(frame, axis, operands);
    const std::int64_t coefficient = frame.words[atom.coefficient];
    with_function(atom.kind, frame.words[atom.bound], [&](auto function) {
      for (std::int64_t lane = 0; lane < count; ++lane)
        lanes[lane] += function(operands[lane]) * coefficient;
    });
  }
}
// NOLINTEND(misc-no-recursion)

}  // namespace brazen::jit
