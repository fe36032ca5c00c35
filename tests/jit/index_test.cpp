#include "jit/ir/index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "jit/ir/loop_order.h"

namespace brazen::jit {
namespace {

class IndexTest : public testing::Test {
 protected:
  Size number(std::int64_t value) { return sizes.constant(value); }

  std::int64_t value_at(const Index& index, std::array<int, 2> position) const {
    std::int64_t total = index.offset.hint();
    for (const Term& term : index.terms) {
      total += term.coefficient.hint() * atom_at(term.atom, position);
    }
    return total;
  }

  std::int64_t atom_at(int atom, std::array<int, 2> position) const {
    if (atom < kMaxAxes) return position[atom];
    const auto& [kind, operand, bound] = space.derived(atom);
    const std::int64_t value = value_at(operand, position);
    if (kind == DerivedAtom::Kind::clamp)
      return std::clamp<std::int64_t>(value, 0, bound.hint() - 1);
    // As in the emitted C, which would round a negative operand the wrong way.
    return kind == DerivedAtom::Kind::quotient ? value / bound.hint() : value % bound.hint();
  }

  Sizes sizes;
  IndexSpace space{sizes};
  Size rows = sizes.parameter(SizeOp::extent, 0, 0, 5);
  Size columns = sizes.parameter(SizeOp::extent, 0, 1, 6);
  Index row = space.variable(space.add_axis(rows));
  Index column = space.variable(space.add_axis(columns));
};

TEST_F(IndexTest, SumsAreCanonical) {
  EXPECT_EQ(row + column, column + row);
  EXPECT_EQ(row + column + row * number(-1), column);
  EXPECT_EQ(row * number(0), space.constant(0));
}

TEST_F(IndexTest, DivisionUndoesFlattening) {
  const Index flat = space.flatten(std::array{row, column}, std::array{rows, columns});
  EXPECT_EQ(space.divide(flat, columns), std::pair(row, column));
}

TEST_F(IndexTest, AQuotientAndItsRemainderRejoin) {
  const auto [quotient, remainder] = space.divide(column, number(4));
  EXPECT_FALSE(quotient.is_affine());
  EXPECT_EQ(space.flatten(std::array{quotient, remainder}, std::array{rows, number(4)}), column);
  EXPECT_FALSE(
      space.flatten(std::array{quotient, remainder}, std::array{rows, number(5)}).is_affine());
}

TEST_F(IndexTest, DivisionIsRightForEveryStrideAndOffset) {
  for (const int row_stride : {-12, -5, 1, 6, 12}) {
    for (const int column_stride : {-2, -1, 1, 2, 3}) {
      const int least_offset = std::max(0, -4 * row_stride) + std::max(0, -5 * column_stride);
      for (const int offset : {least_offset, least_offset + 1, least_offset + 7}) {
        const Index index =
            row * number(row_stride) + column * number(column_stride) + number(offset);
        for (const int divisor : {2, 3, 6, 12}) {
          const auto [quotient, remainder] = space.divide(index, number(divisor));
          for (int point = 0; point < 30; ++point) {
            const std::array position = {point / 6, point % 6};
            ASSERT_EQ(value_at(quotient, position), value_at(index, position) / divisor);
            ASSERT_EQ(value_at(remainder, position), value_at(index, position) % divisor);
          }
        }
      }
    }
  }
}

TEST_F(IndexTest, SubstitutionReachesIntoDerivedAtoms) {
  const Index clamped = space.clamp(column + number(-2), number(3));
  const Index digit = space.divide(clamped + row, number(2)).second;
  EXPECT_EQ(space.depth(digit), 2);
  EXPECT_EQ(space.non_affine_axes(clamped + row), only(1));
  const IndexSpace source = space;
  const Index swapped = space.substitute(source, digit, std::array{column, row});
  for (int point = 0; point < 25; ++point) {
    EXPECT_EQ(value_at(swapped, {point / 5, point % 5}), value_at(digit, {point % 5, point / 5}));
  }
}

TEST_F(IndexTest, OnlyRisingAffineIndicesHaveAnUpperBound) {
  EXPECT_EQ(space.upper_bound(row * columns + column).value().hint(), 29);
  EXPECT_FALSE(space.upper_bound(row * number(-1) + rows));
  EXPECT_FALSE(space.upper_bound(space.clamp(row, columns)));
}

TEST(LoopOrder, RefusesACycleAndStaysAsItWas) {
  LoopOrder order;
  EXPECT_TRUE(order.require(only(1), only(0)));
  EXPECT_TRUE(order.require(only(2), only(1)));
  EXPECT_FALSE(order.require(only(0), only(2) | only(3)));
  EXPECT_FALSE(order.require(only(3), only(3)));
  EXPECT_EQ(order.sort({3, 0, 1, 2}), (std::vector{3, 2, 1, 0}));
  EXPECT_EQ(order.sort({0, 2}), (std::vector{2, 0}));
}

}  // namespace
}  // namespace brazen::jit
