// Index maps. Views never move data: they become the address arithmetic of loads.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "jit/ir/size.h"

namespace brazen::jit {

inline constexpr int kMaxAxes = 64;
inline constexpr int kNone = -1;

// Extents up to this are "short": summed left to right, and unrolled in a hot kernel.
inline constexpr std::int64_t kShortExtent = 32;
// Planning tells extents up to this from longer ones. With one such limit, a plan has few guards.
inline constexpr std::int64_t kMediumExtent = 512;

using AxisSet = std::uint64_t;
constexpr AxisSet only(int axis) { return axis == kNone ? 0 : AxisSet{1} << axis; }
constexpr bool contains(AxisSet set, int axis) { return (set & only(axis)) != 0; }
constexpr bool is_subset(AxisSet set, AxisSet of) { return (set & ~of) == 0; }
constexpr int first_axis(AxisSet set) { return set == 0 ? kNone : std::countr_zero(set); }
std::vector<int> members(AxisSet set);

// A loop variable. Several loops of one kernel may run over the same axis.
struct Axis {
  Size extent;
  // Set if this axis runs within block `block_axis` of a longer run. The last block may be partial.
  int block_axis = kNone;
  Size run_length{};
  // In a pipeline, these axes come first and each task has one position of them, so that a run of
  // rows is a run of tasks.
  bool counts_rows = false;
};

struct Term {
  int atom;  // an axis, or from kMaxAxes on a DerivedAtom
  Size coefficient;

  auto operator<=>(const Term&) const = default;
};

// offset + the sum of coefficient * atom, with terms sorted by atom and no coefficient of 0.
struct Index {
  Size offset{};
  std::vector<Term> terms{};

  auto operator<=>(const Index&) const = default;
  std::optional<Size> coefficient(int atom) const;
  Index without(int atom) const;
  bool is_affine() const { return terms.empty() || terms.back().atom < kMaxAxes; }
};

Index operator+(const Index& first, const Index& second);
Index operator+(Index index, Size offset);
Index operator*(Index index, Size factor);

// What reshapes, pads and rolls leave when an index cannot stay affine.
struct DerivedAtom {
  enum class Kind : std::uint8_t { quotient, remainder, clamp, wrap } kind;
  Index operand;
  Size bound;  // the divisor, or the extent to clamp or wrap into

  auto operator<=>(const DerivedAtom&) const = default;
  bool stays_within_axis() const { return kind == Kind::clamp || kind == Kind::wrap; }
};

// The axes and derived atoms that the indices of one kernel refer to.
class IndexSpace {
 public:
  explicit IndexSpace(Sizes& sizes) : sizes_(&sizes) {}

  std::vector<Axis> axes;

  Sizes& sizes() const { return *sizes_; }
  int add_axis(Size extent);
  Index constant(std::int64_t value) const { return {sizes_->constant(value)}; }
  Index variable(int atom) const { return {sizes_->constant(0), {{atom, sizes_->constant(1)}}}; }
  const DerivedAtom& derived(int atom) const { return derived_[atom - kMaxAxes]; }

  // The quotient and the remainder of an index that is never negative.
  std::pair<Index, Index> divide(const Index& index, Size divisor);
  // The nearest of 0 to extent - 1.
  Index clamp(const Index& index, Size extent);
  // The remainder of an index that is from 0 to twice the extent.
  Index wrap(const Index& index, Size extent);
  // The row-major position of an element. A quotient and remainder that meet again cancel.
  Index flatten(std::span<const Index> coordinates, std::span<const Size> shape) const;
  // An index of `source`, with each of its axes replaced by an index of this space.
  Index substitute(const IndexSpace& source, const Index& index,
                   std::span<const Index> replacements);

  AxisSet row_axes() const;
  AxisSet axes_of(const Index& index) const;
  // The axes that the index reads through a derived atom.
  AxisSet non_affine_axes(const Index& index) const;
  // How deeply derived atoms nest.
  int depth(const Index& index) const;
  // The greatest value, if every term is an axis with a positive coefficient.
  std::optional<Size> upper_bound(const Index& index) const;
  // The number of points, counting a partial block as whole.
  Size volume(AxisSet set) const;

  using SizeNames = std::function<std::string(Size)>;
  using AxisNames = std::function<std::string(int)>;
  // As a C expression.
  std::string print(const Index& index, const SizeNames& size_name,
                    const AxisNames& axis_name) const;

 private:
  Index intern(const DerivedAtom& atom);
  Index rejoin_digits(Index index) const;

  Sizes* sizes_;
  std::vector<DerivedAtom> derived_;
};

}  // namespace brazen::jit
