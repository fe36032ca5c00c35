// The nodes that ops record. The JIT relies on these forms; nothing here is evaluated.
#include <brazen/brazen.h>
#include <gtest/gtest.h>

#include <string>

namespace brazen {
namespace {

Array stored(const Shape& shape, DType dtype = DType::float32) {
  return Array(make_stored_node(dtype, shape, allocate_host(dtype, shape)));
}

// The pending ops from the result down through each first operand, with the axes of reductions.
std::string spine(const Array& x) {
  std::string text;
  for (const Node* node = x.node(); !node->is_stored(); node = node->operands().front()) {
    text += std::string(text.empty() ? "" : " ") + std::string(name(node->op));
    if (family(node->op) == Family::reduce) text += std::to_string(node->attributes.axis);
    if (node->operands().empty()) break;
  }
  return text;
}

TEST(Recording, CarriesTheCallersLine) {
  const Array x = stored({4, 4});
  const auto line_of = [](const Array& result) { return to_string(result.node()->site); };
  EXPECT_EQ(line_of(x + x), to_string(Site::here()));
  EXPECT_EQ(line_of(2 * x), to_string(Site::here()));
  EXPECT_EQ(line_of(exp(x)), to_string(Site::here()));
  EXPECT_EQ(line_of(x > 1), to_string(Site::here()));
  EXPECT_EQ(line_of(softmax(x)), to_string(Site::here()));
  EXPECT_EQ(line_of(arange(5)), to_string(Site::here()));
  EXPECT_EQ(line_of(stack({x, x})), to_string(Site::here()));
  EXPECT_EQ(line_of(slice(x, {1})), to_string(Site::here()));
}

TEST(Recording, SpellsBoolArithmeticAsBitOps) {
  const Array x = stored({4}, DType::boolean);
  EXPECT_EQ(spine(x + x), "bitwise_or");
  EXPECT_EQ(spine(maximum(x, x)), "bitwise_or");
  EXPECT_EQ(spine(x * x), "bitwise_and");
  EXPECT_EQ(spine(minimum(x, x)), "bitwise_and");
  EXPECT_EQ(spine(abs(x)), "");
  EXPECT_EQ(spine(x < x), "less cast");
  EXPECT_EQ(spine(any(x)), "max0");
  EXPECT_EQ(spine(all(x)), "min0");
}

TEST(Recording, SimplifiesSmallExponents) {
  const Array x = stored({4});
  EXPECT_EQ(spine(pow(x, 2)), "multiply");
  EXPECT_EQ(spine(pow(x, 0.5)), "sqrt");
  EXPECT_EQ(spine(pow(x, -1)), "divide scalar");
  EXPECT_EQ(spine(pow(x, 3)), "multiply multiply");
  EXPECT_EQ(spine(pow(x, 6)), "pow");
}

TEST(Recording, KeepsFloatIdentities) {
  const Array x = stored({4});
  EXPECT_EQ(spine(x * 1 + 0), "add multiply");
}

TEST(Recording, NestsReductionsFromTheLastAxis) {
  EXPECT_EQ(spine(sum(stored({5, 6, 7}))), "sum0 sum1 sum2");
  EXPECT_EQ(spine(sum(stored({5, 6, 7}), {2, 0}, true)), "sum0 sum2");
  EXPECT_EQ(spine(sum(stored({50, 1}))), "reshape sum0");
  EXPECT_EQ(spine(sum(stored({1}, DType::float16))), "reshape cast");
  EXPECT_EQ(spine(max(stored({2, 3}))), "max0 max1");
}

TEST(Recording, MergesTheAxesOfShortFloatSumsAndOfArgmax) {
  EXPECT_EQ(spine(sum(stored({4, 8}))), "sum0 reshape");
  EXPECT_EQ(spine(sum(stored({3, 11}))), "sum0 sum1");
  EXPECT_EQ(spine(prod(stored({4, 50, 8}), {0, 2})), "prod1 reshape permute");
  EXPECT_EQ(spine(sum(stored({4, 8}, DType::int64))), "sum0 sum1");
  EXPECT_EQ(spine(argmax(stored({40, 80}))), "argmax0 reshape");
}

TEST(Recording, EmitsNoNodeForAViewThatChangesNothing) {
  const Array x = stored({3, 4}, DType::int32);
  EXPECT_EQ(spine(slice(x, {Slice{}, Ellipsis{}})), "");
  EXPECT_EQ(spine(slice(x, {Slice{-9, 9}, 2})), "reshape slice");
  EXPECT_EQ(spine(permute_dims(reshape(x, {-1, 4}), {0, 1})), "");
  EXPECT_TRUE(reshape(x, {3, 4}).is_view());
  // A float may be the target of a gradient, so it needs a node of its own.
  EXPECT_EQ(spine(reshape(stored({3}), {3})), "reshape");
  EXPECT_TRUE(reshape(stored({3}), {3}).is_view());
  EXPECT_FALSE(astype(x, DType::int32).is_view());
  EXPECT_FALSE(slice(x, {1, 2}).is_view());
  EXPECT_TRUE(slice(x, {1, 2, Ellipsis{}}).is_view());
}

TEST(Recording, ChecksOnlyTheIndicesThatCouldBeOutOfRange) {
  const Array table = stored({5});
  const auto is_checked = [&](const Array& indices) {
    return take(table, indices).node()->operands()[1]->op == Op::check_index;
  };
  EXPECT_FALSE(is_checked(asarray({4, -5})));
  EXPECT_FALSE(is_checked(argmin(stored({9, 5}), 1)));
  EXPECT_TRUE(is_checked(argmin(stored({9, 6}), 1)));
  EXPECT_FALSE(is_checked(arange(3)));
  EXPECT_TRUE(is_checked(arange(3) + 1));
}

TEST(Recording, LeavesEmptyOperandsOut) {
  const Array none = stored({0, 3});
  const Array some = stored({2, 3});
  EXPECT_EQ(spine(concat({none, some})), "reshape");
  EXPECT_EQ(concat({some, none, some}).node()->operands().size(), 2U);
  EXPECT_EQ(spine(pad(none, {{1, 1}, {0, 2}})), "broadcast scalar");
  EXPECT_EQ(spine(sum(none, 0)), "broadcast scalar");
}

}  // namespace
}  // namespace brazen
