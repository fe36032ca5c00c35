#include <gmock/gmock.h>

#include <string>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Amp, CastsResultsWithinItsScope) {
  const Array x = asarray({1.0F, 2.0F});
  {
    const FlagScope scope({.amp_reg = amp_level(5)});
    EXPECT_EQ((x + x).dtype(), DType::float16);
    EXPECT_EQ(sum(x + x).dtype(), DType::float32);
    EXPECT_EQ(asarray({1.0F}).dtype(), DType::float16);
    EXPECT_EQ(asarray({1.0}).dtype(), DType::float64);
  }
  EXPECT_EQ((x + x).dtype(), DType::float32);
}

TEST(Amp, LeavesTheRightSideOfAnAssignmentUnroundedUnlessItHasAName) {
  const Array gradient = asarray({1e-5F});
  Array weight = zeros({1});
  const FlagScope scope({.amp_reg = amp_level(6)});
  const Array named = 1e-4 * gradient;
  weight -= named;
  EXPECT_THAT(to_vector<float>(weight), ElementsAre(0));
  weight -= 1e-4 * gradient;
  EXPECT_THAT(to_vector<float>(weight), ElementsAre(-1e-4F * 1e-5F));
}

TEST(Amp, RefusesBadSettings) {
  EXPECT_THAT([] { amp_level(7); }, ThrowsMessage<ValueError>(HasSubstr("0, 1, 2, 3, 4, 5, 6")));
  const FlagScope scope({.amp_reg = 32});
  EXPECT_THAT([] { ones({1}) + 1; }, ThrowsMessage<ValueError>(HasSubstr("1, 2, 4, 8 and 16")));
}

TEST(CheckNan, NamesTheOpAndTheLine) {
  const FlagScope scope({.check_nan = true});
  const Array x = asarray({-1.0F});
  const std::string site = "amp_test.cpp:" + std::to_string(__LINE__ + 1) + " made a NaN";
  const auto root = [&] { sqrt(x); };
  EXPECT_THAT(root, ThrowsMessage<FloatingPointError>(HasSubstr(site)));
}

}  // namespace
}  // namespace brazen
