#include "jit/ir/size.h"

#include <gtest/gtest.h>

#include <limits>

namespace brazen::jit {
namespace {

class SizeTest : public testing::Test {
 protected:
  Sizes sizes;
  Size rows = sizes.parameter(SizeOp::extent, 0, 0, 12);
  Size columns = sizes.parameter(SizeOp::extent, 0, 1, 4);
};

TEST_F(SizeTest, IdentitiesNeedNoGuard) {
  EXPECT_EQ(rows * columns, columns * rows);
  EXPECT_EQ(rows * 1 + 0, rows);
  EXPECT_EQ(rows * columns / columns, rows);
  EXPECT_TRUE((rows * 0).is(0));
  EXPECT_TRUE((sizes.constant(6) * 7).is(42));
  EXPECT_TRUE(proven_multiple(rows * columns, rows));
  EXPECT_TRUE(sizes.guards().empty());
}

TEST_F(SizeTest, EqualHintsAreNotEqualSizes) {
  EXPECT_NE(columns * 3, rows);
  EXPECT_FALSE(rows.is(12));
}

TEST_F(SizeTest, DivisionRoundsDown) {
  EXPECT_EQ(((rows * -1 - 1) / columns).hint(), -4);
  EXPECT_EQ(((rows * -1 - 1) % columns).hint(), 3);
  EXPECT_EQ(divide_up(rows + 1, columns).hint(), 4);
  EXPECT_EQ(round_up(rows, 8).hint(), 16);
}

TEST_F(SizeTest, ArithmeticIsTotal) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  EXPECT_EQ(apply(SizeOp::divide, 5, 0), 0);
  EXPECT_EQ(apply(SizeOp::divide, -kLargest - 1, -1), 0);
  EXPECT_EQ(apply(SizeOp::add, kLargest, 1), kLargest);
  EXPECT_EQ(apply(SizeOp::multiply, kLargest, -2), -kLargest);
}

TEST_F(SizeTest, AFailedProofPromisesNothing) {
  EXPECT_FALSE(proven_equal(rows, columns));
  EXPECT_FALSE(proven_at_most(rows, columns));
  EXPECT_FALSE(proven_multiple(rows, 5));
  EXPECT_TRUE(sizes.guards().empty());
}

TEST_F(SizeTest, EveryAnswerFromAHintIsGuarded) {
  using Relation = Guard::Relation;
  EXPECT_TRUE(at_most(columns, 4));
  EXPECT_FALSE(at_most(rows, 4));
  EXPECT_TRUE(pin(rows).is(12));
  EXPECT_TRUE(proven_equal(columns * 3, rows));
  const std::set<Guard> expected = {{Relation::at_most, columns.id(), sizes.constant(4).id()},
                                    {Relation::at_most, sizes.constant(5).id(), rows.id()},
                                    {Relation::equal, rows.id(), sizes.constant(12).id()},
                                    {Relation::equal, (columns * 3).id(), rows.id()}};
  EXPECT_EQ(sizes.guards(), expected);
}

}  // namespace
}  // namespace brazen::jit
