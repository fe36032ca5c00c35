#include <brazen/brazen.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

namespace brazen {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

template <class ErrorType>
auto throws(const std::string& op, const std::string& cause) {
  return testing::ThrowsMessage<ErrorType>(AllOf(StartsWith(op), HasSubstr(cause)));
}

TEST(Errors, NameTheOpThatTheUserCalledAndTheCause) {
  const Array x = zeros({2, 3});
  EXPECT_THAT([&] { x + zeros({4}); }, throws<ValueError>("add:", "(2, 3) and (4,)"));
  EXPECT_THAT([&] { softmax(x, 2); }, throws<AxisError>("softmax:", "use -2 to 1"));
  EXPECT_THAT([&] { sum(x, {1, -1}); }, throws<ValueError>("sum:", "repeated"));
  EXPECT_THAT([&] { x & 1; }, throws<TypeError>("bitwise_and:", "float32"));
  EXPECT_THAT([&] { reshape(x, {4, -1}); }, throws<ValueError>("reshape:", "6 elements"));
  EXPECT_THAT([&] { slice(x, {0, 3}); }, throws<IndexError>("indexing:", "index 3"));
  EXPECT_THAT([&] { item<float>(x); }, throws<ValueError>("item:", "(2, 3)"));
  EXPECT_THAT([] { zeros({1}, DType::uint8) + 256; }, throws<OverflowError>("add:", "0 to 255"));
  EXPECT_THAT([] { asarray({1, 2, 3}, {2, 2}); }, throws<ValueError>("asarray:", "(2, 2)"));
  EXPECT_THAT([] { elementwise(Op::add, 1); }, throws<ValueError>("add:", "1 operands"));
  EXPECT_THAT([] { zeros({1LL << 32, 1LL << 32}); }, throws<ValueError>("shape", "overflows"));
}

TEST(Errors, LeaveNoRecordingOpen) {
  EXPECT_THROW(var(zeros({2}), 5), AxisError);
  EXPECT_THAT([] { take(zeros({2}), 0.5); }, throws<TypeError>("take:", "integer"));
  EXPECT_EQ(to_string(zeros({2}).node()->site), to_string(Site::here()));
}

TEST(Errors, RefuseADefaultFloatThatIsNoFloat) {
  const FlagScope scope({.default_float = DType::int32});
  EXPECT_THAT([] { sqrt(arange(2)); }, throws<ValueError>("sqrt:", "default_float"));
}

TEST(Errors, OfAWriteLeaveTheArrayAsItWas) {
  const Array x = asarray({1, 2});
  Array repeated = broadcast_to(x, {3, 2});
  EXPECT_THAT([&] { repeated += 1; }, throws<ValueError>("add:", "broadcast view"));
  EXPECT_THAT([&] { assign(x, {arange(2) * 2}, 7); }, throws<IndexError>("assignment:", "index 2"));
  EXPECT_THAT(to_vector<int>(x), ElementsAre(1, 2));
}

TEST(Errors, OfAllocationLeaveOtherArraysUsable) {
  const Array small = asarray({1, 2}) + 1;
  const Array huge = ones({1LL << 56});
  EXPECT_THROW(sync(small, huge), MemoryError);
  EXPECT_THAT(to_vector<int>(small), ElementsAre(2, 3));
}

TEST(Errors, ThatComeLateNameTheRecordingLine) {
  const Array table = asarray({1, 2, 3});
  const auto [bad, site] = std::pair(take(table, arange(4)), Site::here());
  const Array dependant = bad + 1;
  const auto reading = [&] { sync(dependant); };
  EXPECT_THAT(reading, testing::ThrowsMessage<IndexError>(HasSubstr(to_string(site))));
  EXPECT_THROW(sync(bad), IndexError);
  EXPECT_THAT(to_vector<int>(table + 1), ElementsAre(2, 3, 4));
}

}  // namespace
}  // namespace brazen
