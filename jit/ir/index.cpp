#include "jit/ir/index.h"

#include <fmt/format.h>

#include <algorithm>

namespace brazen::jit {

std::vector<int> members(AxisSet set) {
  std::vector<int> axes;
  for (; set != 0; set &= set - 1) axes.push_back(first_axis(set));
  return axes;
}

std::optional<Size> Index::coefficient(int atom) const {
  const auto term = std::ranges::find(terms, atom, &Term::atom);
  if (term == terms.end()) return std::nullopt;
  return term->coefficient;
}

Index Index::without(int atom) const {
  Index rest = *this;
  std::erase_if(rest.terms, [&](const Term& term) { return term.atom == atom; });
  return rest;
}

Index operator+(const Index& first, const Index& second) {
  Index sum = first + second.offset;
  for (const Term& term : second.terms) {
    const auto place = std::ranges::lower_bound(sum.terms, term.atom, {}, &Term::atom);
    if (place != sum.terms.end() && place->atom == term.atom) {
      place->coefficient = place->coefficient + term.coefficient;
    } else {
      sum.terms.insert(place, term);
    }
  }
  std::erase_if(sum.terms, [](const Term& term) { return term.coefficient.is(0); });
  return sum;
}

Index operator+(Index index, Size offset) {
  index.offset = index.offset + offset;
  return index;
}

Index operator*(Index index, Size factor) {
  index.offset = index.offset * factor;
  if (factor.is(0)) index.terms.clear();
  for (Term& term : index.terms) term.coefficient = term.coefficient * factor;
  return index;
}

int IndexSpace::add_axis(Size extent) {
  axes.push_back({.extent = extent});
  return static_cast<int>(axes.size()) - 1;
}

Index IndexSpace::intern(const DerivedAtom& atom) {
  auto found = std::ranges::find(derived_, atom);
  if (found == derived_.end()) found = derived_.insert(found, atom);
  return variable(kMaxAxes + static_cast<int>(found - derived_.begin()));
}

std::pair<Index, Index> IndexSpace::divide(const Index& index, Size divisor) {
  Index whole = constant(0);
  Index rest{index.offset};
  for (const Term& term : index.terms) {
    if (proven_multiple(term.coefficient, divisor)) {
      whole.terms.push_back({term.atom, term.coefficient / divisor});
    } else {
      rest.terms.push_back(term);
    }
  }
  if (rest.terms.empty()) return {whole + index.offset / divisor, {index.offset % divisor}};

  // Only a constant offset is examined, so that no guard depends on where a slice starts.
  const std::optional<Size> greatest = upper_bound(rest);
  if (!greatest || index.offset.constant().value_or(-1) < 0) {
    whole = constant(0);
    rest = index;
  } else if (proven_at_most(*greatest + 1, divisor)) {
    return {whole, rest};
  }
  return {whole + intern({DerivedAtom::Kind::quotient, rest, divisor}),
          intern({DerivedAtom::Kind::remainder, rest, divisor})};
}

Index IndexSpace::clamp(const Index& index, Size extent) {
  if (extent.is(1)) return constant(0);
  if (index.terms.empty()) return {minimum(maximum(index.offset, 0), extent - 1)};
  return intern({DerivedAtom::Kind::clamp, index, extent});
}

Index IndexSpace::wrap(const Index& index, Size extent) {
  if (index.terms.empty()) return {index.offset % extent};
  const auto is_one_atom = [](const Index& some) {
    return some.terms.size() == 1 && some.terms[0].coefficient.is(1);
  };
  Index operand = index;
  // Two rolls of one axis make one, whose loads are still whole vectors.
  if (is_one_atom(index) && !index.is_affine()) {
    const DerivedAtom& inner = derived(index.terms[0].atom);
    if (inner.kind == DerivedAtom::Kind::wrap && inner.bound == extent &&
        is_one_atom(inner.operand) && inner.operand.is_affine()) {
      operand = {(inner.operand.offset + index.offset) % extent, inner.operand.terms};
    }
  }
  return intern({DerivedAtom::Kind::wrap, operand, extent});
}

Index IndexSpace::rejoin_digits(Index index) const {
  for (std::size_t position = 0; position < index.terms.size(); ++position) {
    const Term low = index.terms[position];
    if (low.atom < kMaxAxes || derived(low.atom).kind != DerivedAtom::Kind::remainder) continue;
    DerivedAtom quotient = derived(low.atom);
    quotient.kind = DerivedAtom::Kind::quotient;
    const auto high = std::ranges::find_if(index.terms, [&](const Term& term) {
      return term.atom >= kMaxAxes && derived(term.atom) == quotient;
    });
    if (high != index.terms.end() &&
        proven_equal(high->coefficient, low.coefficient * quotient.bound)) {
      return rejoin_digits(index.without(high->atom).without(low.atom) +
                           quotient.operand * low.coefficient);
    }
  }
  return index;
}

Index IndexSpace::flatten(std::span<const Index> coordinates, std::span<const Size> shape) const {
  Index position = constant(0);
  Size stride = sizes_->constant(1);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position = position + coordinates[axis] * stride;
    stride = stride * shape[axis];
  }
  return rejoin_digits(position);
}

Index IndexSpace::substitute(const IndexSpace& source, const Index& index,
                             std::span<const Index> replacements) {
  const auto replace = [&](int atom) {
    if (atom < kMaxAxes) return replacements[atom];
    const DerivedAtom& old = source.derived(atom);
    const Index operand = substitute(source, old.operand, replacements);
    if (old.kind == DerivedAtom::Kind::clamp) return clamp(operand, old.bound);
    if (old.kind == DerivedAtom::Kind::wrap) return wrap(operand, old.bound);
    auto [quotient, remainder] = divide(operand, old.bound);
    return old.kind == DerivedAtom::Kind::quotient ? quotient : remainder;
  };
  Index result{index.offset};
  for (const Term& term : index.terms) result = result + replace(term.atom) * term.coefficient;
  return rejoin_digits(result);
}

AxisSet IndexSpace::row_axes() const {
  AxisSet set = 0;
  for (int axis = 0; axis < std::ssize(axes); ++axis)
    set |= axes[axis].counts_rows ? only(axis) : 0;
  return set;
}

AxisSet IndexSpace::axes_of(const Index& index) const {
  AxisSet set = non_affine_axes(index);
  for (const Term& term : index.terms) {
    if (term.atom < kMaxAxes) set |= only(term.atom);
  }
  return set;
}

AxisSet IndexSpace::non_affine_axes(const Index& index) const {
  AxisSet set = 0;
  for (const Term& term : index.terms) {
    if (term.atom >= kMaxAxes) set |= axes_of(derived(term.atom).operand);
  }
  return set;
}

int IndexSpace::depth(const Index& index) const {
  int deepest = 0;
  for (const Term& term : index.terms) {
    if (term.atom >= kMaxAxes) deepest = std::max(deepest, 1 + depth(derived(term.atom).operand));
  }
  return deepest;
}

std::optional<Size> IndexSpace::upper_bound(const Index& index) const {
  Size greatest = index.offset;
  for (const Term& term : index.terms) {
    if (term.atom >= kMaxAxes || !proven_at_most(sizes_->constant(1), term.coefficient)) {
      return std::nullopt;
    }
    greatest = greatest + (axes[term.atom].extent - 1) * term.coefficient;
  }
  return greatest;
}

Size IndexSpace::volume(AxisSet set) const {
  Size product = sizes_->constant(1);
  for (const int axis : members(set)) product = product * axes[axis].extent;
  return product;
}

std::string IndexSpace::print(const Index& index, const SizeNames& size_name,
                              const AxisNames& axis_name) const {
  const auto print_atom = [&](int atom) {
    if (atom < kMaxAxes) return axis_name(atom);
    const DerivedAtom& what = derived(atom);
    const std::string operand = print(what.operand, size_name, axis_name);
    const std::string bound = size_name(what.bound);
    if (what.kind == DerivedAtom::Kind::clamp)
      return fmt::format("nearest({}, {})", operand, bound);
    if (what.kind == DerivedAtom::Kind::wrap) return fmt::format("wrapped({}, {})", operand, bound);
    return fmt::format("({}) {} {}", operand, what.kind == DerivedAtom::Kind::quotient ? '/' : '%',
                       bound);
  };
  std::string text;
  for (const Term& term : index.terms) {
    text += (text.empty() ? "" : " + ") + print_atom(term.atom);
    if (!term.coefficient.is(1)) text += " * " + size_name(term.coefficient);
  }
  if (text.empty()) return size_name(index.offset);
  return index.offset.is(0) ? text : text + " + " + size_name(index.offset);
}

}  // namespace brazen::jit
