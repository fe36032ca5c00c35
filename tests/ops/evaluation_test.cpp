#include <brazen/brazen.h>
#include <gtest/gtest.h>

#include <vector>

namespace brazen {
namespace {

bool is_stored(const Array& x) { return x.node()->is_stored(); }

TEST(Evaluation, WaitsUntilAValueIsNeeded) {
  const Array x = asarray({1.0F, 2.0F});
  const std::int64_t before = stats().kernels_launched;
  const Array y = x * 2 + 1;
  EXPECT_EQ(explain(y).kernels.size(), 1U);
  EXPECT_EQ(stats().kernels_launched, before);
  sync(y);
  sync(y);
  EXPECT_EQ(stats().kernels_launched, before + 1);
  EXPECT_TRUE(explain(y).kernels.empty());
}

TEST(Evaluation, StoresAnyNumberOfArrays) {
  const Array x = asarray({1, 2});
  for (const int count : {8, 9, 20}) {
    std::vector<Array> sums;
    sums.reserve(count);
    for (int term = 0; term < count; ++term) sums.push_back(x + term);
    sync(sums);
    for (int term = 0; term < count; ++term) {
      ASSERT_TRUE(is_stored(sums[term]));
      EXPECT_EQ(to_vector<int>(sums[term]), (std::vector{1 + term, 2 + term}));
    }
  }
}

TEST(Evaluation, IsEagerForEachOpThatTheUserCalls) {
  const Array x = asarray({1.0F, 2.0F, 3.0F, 4.0F}, {2, 2});
  const FlagScope scope({.lazy_execution = false});
  const SiteScope site(Site::here());
  const std::int64_t before = stats().kernels_launched;
  EXPECT_TRUE(is_stored(softmax(x)));
  EXPECT_EQ(stats().kernels_launched, before + 1);
  EXPECT_TRUE(is_stored(x + 1));
  EXPECT_TRUE(is_stored(transpose(x)));
}

TEST(Evaluation, OfEverythingGoesOnPastABadArray) {
  const Array x = asarray({1, 2, 3});
  const Array earlier = x + 1;
  const Array bad = take(x, arange(4));
  const Array later = x + 2;
  EXPECT_THROW(sync_all(), IndexError);
  EXPECT_TRUE(is_stored(earlier));
  EXPECT_TRUE(is_stored(later));
  EXPECT_NO_THROW(sync_all());
  EXPECT_THROW(sync(bad), IndexError);
}

TEST(Evaluation, PlansAgainAfterTheCacheIsEmptied) {
  const Array x = asarray({1, 2, 3});
  sync(x + 1);
  const Stats before = stats();
  sync(x + 2);
  EXPECT_EQ(stats().plan_hits, before.plan_hits + 1);
  empty_cache();
  sync(x + 3);
  EXPECT_EQ(stats().plan_misses, before.plan_misses + 1);
}

}  // namespace
}  // namespace brazen
