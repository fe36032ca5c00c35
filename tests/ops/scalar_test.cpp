#include <brazen/brazen.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>

namespace brazen {
namespace {

class HalfFormat : public testing::TestWithParam<DType> {};

TEST_P(HalfFormat, RoundsEveryIntervalToTheNearestEven) {
  const DType dtype = GetParam();
  const FloatFormat format = float_format(dtype);
  const std::uint64_t largest = Scalar(format.max()).bits(dtype);
  for (std::uint64_t bits = 0; bits <= largest; ++bits) {
    const double low = Scalar::from_bits(bits, dtype).real();
    const double high = bits == largest ? std::ldexp(2.0, format.max_exponent)
                                        : Scalar::from_bits(bits + 1, dtype).real();
    const double tie = (low + high) / 2;
    ASSERT_EQ(Scalar(low).bits(dtype), bits);
    ASSERT_EQ(Scalar(-low).bits(dtype), bits | 0x8000);
    ASSERT_EQ(Scalar(tie).bits(dtype), bits + bits % 2);
    // Rounding to float first would make ties of these two.
    ASSERT_EQ(Scalar(std::nextafter(tie, low)).bits(dtype), bits);
    ASSERT_EQ(Scalar(std::nextafter(tie, high)).bits(dtype), bits + 1);
  }
}

TEST_P(HalfFormat, KeepsInfinityAndNan) {
  const auto through = [](double value) {
    return Scalar::from_bits(Scalar(value).bits(GetParam()), GetParam()).real();
  };
  EXPECT_EQ(through(-1e300), -std::numeric_limits<double>::infinity());
  EXPECT_TRUE(std::isnan(through(std::nan(""))));
}

INSTANTIATE_TEST_SUITE_P(Scalar, HalfFormat, testing::Values(DType::float16, DType::bfloat16));

TEST(Scalar, HasTheStandardBitPatterns) {
  EXPECT_EQ(Scalar(1).bits(DType::float16), 0x3C00U);
  EXPECT_EQ(Scalar(65504).bits(DType::float16), 0x7BFFU);
  EXPECT_EQ(Scalar(0x1p-24).bits(DType::float16), 1U);
  EXPECT_EQ(Scalar(-2.5).bits(DType::bfloat16), 0xC020U);
  EXPECT_EQ(Scalar(-1).bits(DType::int16), 0xFFFFU);
  EXPECT_EQ(Scalar(0.25).bits(DType::boolean), 1U);
}

TEST(Scalar, KeepsAll64Bits) {
  constexpr auto kLargest = std::numeric_limits<std::uint64_t>::max();
  constexpr auto kLowest = std::numeric_limits<std::int64_t>::min();
  EXPECT_EQ(Scalar(kLargest).as<std::uint64_t>(), kLargest);
  EXPECT_EQ(Scalar(kLowest + 1).as<std::int64_t>(), kLowest + 1);
  EXPECT_EQ(Scalar::from_bits(0x80, DType::int8).as<int>(), -128);
}

TEST(Scalar, TruncatesFloatsAndRefusesWhatDoesNotFit) {
  EXPECT_EQ(Scalar(-2.9).as<int>(), -2);
  EXPECT_THROW(Scalar(128).bits(DType::int8), OverflowError);
  EXPECT_THROW(Scalar(-1).bits(DType::uint64), OverflowError);
  EXPECT_THROW(Scalar(0x1p63).bits(DType::int64), OverflowError);
  EXPECT_THROW(Scalar::huge_integer(-0x1p63).bits(DType::int64), OverflowError);
  EXPECT_THROW(Scalar(std::nan("")).bits(DType::int32), ValueError);
}

}  // namespace
}  // namespace brazen
