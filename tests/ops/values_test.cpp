// The C++ spelling of each family of ops. The Python tests hold the same code to NumPy in depth.
#include <brazen/brazen.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <sstream>
#include <vector>

namespace brazen {
namespace {

using testing::ElementsAre;
using testing::FloatEq;

std::vector<int> ints(const Array& x) { return to_vector<int>(x); }

Array matrix() { return asarray({1, 2, 3, 4, 5, 6}, {2, 3}); }

TEST(Values, AreCopiedInWithTheirOwnDtype) {
  std::vector<std::uint16_t> host = {1, 2, 65535};
  const Array x = asarray(host);
  host[0] = 9;
  EXPECT_EQ(x.dtype(), DType::uint16);
  EXPECT_THAT(ints(x), ElementsAre(1, 2, 65535));
  EXPECT_EQ(asarray({0.5}).dtype(), DType::float64);
  EXPECT_EQ(item<double>(asarray({0.1}, {1, 1})), 0.1);
  EXPECT_THAT(to_vector<bool>(asarray({true, false})), ElementsAre(true, false));
}

TEST(Values, OfBoolBecomeZeroOrOne) {
  const std::array bytes = {std::byte{0}, std::byte{2}, std::byte{255}};
  const BufferRef buffer = host_values(from_bytes(bytes, DType::boolean, {3}));
  EXPECT_THAT(std::span(static_cast<const char*>(buffer->data()), 3), ElementsAre(0, 1, 1));
}

TEST(Values, OfOperatorsFollowPython) {
  const Array x = asarray({-7, 7});
  const std::array results = {1 - x * 2, x % 4, floor_divide(x, 2), (x & 3) << 1, !(x > 0), ~-x};
  const Array halves = x / 2;
  sync(results);
  EXPECT_THAT(ints(results[0]), ElementsAre(15, -13));
  EXPECT_THAT(ints(results[1]), ElementsAre(1, 3));
  EXPECT_THAT(ints(results[2]), ElementsAre(-4, 3));
  EXPECT_THAT(ints(results[3]), ElementsAre(2, 6));
  EXPECT_THAT(ints(results[4]), ElementsAre(1, 0));
  EXPECT_THAT(ints(results[5]), ElementsAre(-8, 6));
  EXPECT_EQ(results[0].dtype(), DType::int32);
  EXPECT_THAT(to_vector<float>(halves), ElementsAre(-3.5, 3.5));
  EXPECT_THAT(ints(clip(x, std::nullopt, 2)), ElementsAre(-7, 2));
}

TEST(Values, OfCreation) {
  EXPECT_THAT(ints(arange(9, 0, -4)), ElementsAre(9, 5, 1));
  EXPECT_THAT(to_vector<float>(linspace(0, 1, 3)), ElementsAre(0, 0.5, 1));
  EXPECT_THAT(ints(eye(2, 3, 1)), ElementsAre(0, 1, 0, 0, 0, 1));
  EXPECT_THAT(ints(full({2}, 2.9, DType::int8)), ElementsAre(2, 2));
}

TEST(Values, OfViewsAndJoins) {
  const Array x = matrix();
  EXPECT_THAT(ints(transpose(x)), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(ints(slice(x, {-1, Slice{.step = -2}})), ElementsAre(6, 4));
  EXPECT_THAT(ints(slice(x, {Ellipsis{}, NewAxis{}, Slice{1}})), ElementsAre(2, 3, 5, 6));
  EXPECT_THAT(ints(take(x, asarray({-1, 0}), 1)), ElementsAre(3, 1, 6, 4));
  EXPECT_THAT(ints(pad(x, {{0, 0}, {1, 0}}, 9)), ElementsAre(9, 1, 2, 3, 9, 4, 5, 6));
  EXPECT_THAT(ints(concat({x, slice(x, {Slice{}, Slice{0, 1}})}, 1)),
              ElementsAre(1, 2, 3, 1, 4, 5, 6, 4));
}

TEST(Values, OfReductions) {
  const Array x = matrix();
  EXPECT_EQ(item<int>(sum(x)), 21);
  EXPECT_THAT(ints(max(x, 0)), ElementsAre(4, 5, 6));
  EXPECT_THAT(ints(argmin(x, -1)), ElementsAre(0, 0));
  EXPECT_THAT(to_vector<float>(stddev(x, 1, false, 1)), ElementsAre(1, 1));
  EXPECT_THAT(to_vector<float>(softmax(asarray({1000.0F, 1000.0F}))),
              ElementsAre(FloatEq(0.5), FloatEq(0.5)));
}

TEST(Values, WrittenInPlaceReachEveryCopyButNoEarlierReader) {
  Array x = asarray({1.0F, 2.0F});
  const std::vector<Array> copies(1, x);
  const Array doubled = x * 2;
  x += asarray({0.5, 0.5});
  sync(copies.front(), doubled);
  EXPECT_EQ(x.dtype(), DType::float32);
  EXPECT_THAT(to_vector<float>(copies.front()), ElementsAre(1.5, 2.5));
  EXPECT_THAT(to_vector<float>(doubled), ElementsAre(2, 4));
}

TEST(Values, PrintToAStream) {
  std::ostringstream stream;
  stream << matrix();
  EXPECT_EQ(stream.str(), "Array([[1, 2, 3],\n       [4, 5, 6]], dtype=int32)");
}

}  // namespace
}  // namespace brazen
