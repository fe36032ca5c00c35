#include "core/shape.h"

#include <gtest/gtest.h>

#include "core/error.h"

namespace brazen {
namespace {

TEST(Shape, PrintsAsAPythonTuple) {
  EXPECT_EQ(to_string(Shape()), "()");
  EXPECT_EQ(to_string(Shape{3}), "(3,)");
  EXPECT_EQ(to_string(Shape{2, 0, 3}), "(2, 0, 3)");
}

TEST(Shape, CopiesEveryRank) {
  Shape shape;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    shape.push_back(axis + 2);
    Shape copy = {9, 9, 9, 9, 9, 9};
    copy = shape;
    EXPECT_EQ(to_string(copy), to_string(shape));
    EXPECT_EQ(copy, shape);
    copy[axis] = 1;
    EXPECT_NE(copy, shape);
  }
  EXPECT_THROW(shape.push_back(1), ValueError);
}

TEST(Shape, CountsBytes) {
  EXPECT_EQ(checked_byte_count({}, 4), 4);
  EXPECT_EQ(checked_byte_count({2, 3}, 8), 48);
  EXPECT_EQ(checked_byte_count({2, 0, 3}, 8), 0);
}

TEST(Shape, RefusesNegativeAndOverflowingExtents) {
  EXPECT_THROW(checked_byte_count({2, -1}, 1), ValueError);
  EXPECT_THROW(checked_byte_count({1LL << 32, 1LL << 32}, 1), ValueError);
  EXPECT_THROW(checked_byte_count({1LL << 61}, 8), ValueError);
  // An empty axis must not hide the overflow from whoever later reduces it away.
  EXPECT_THROW(checked_byte_count({0, 1LL << 32, 1LL << 32}, 1), ValueError);
}

}  // namespace
}  // namespace brazen
