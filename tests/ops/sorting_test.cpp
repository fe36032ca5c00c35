#include <gmock/gmock.h>

#include <cstdint>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::ElementsAre;

TEST(Sorting, OrdersStablyWithAGradient) {
  const Array x = asarray({2.0F, 5.0F, 2.0F, 1.0F});
  EXPECT_THAT(to_vector<std::int64_t>(argsort(x, -1, /*descending=*/true)),
              ElementsAre(1, 0, 2, 3));
  EXPECT_THAT(to_vector<float>(grad(sort(x) * arange(4), x)), ElementsAre(1, 3, 2, 0));
  EXPECT_THAT(to_vector<float>(topk(x, 2).values), ElementsAre(5, 2));
  EXPECT_EQ(item<float>(quantile(x, 0.75)), 2.75F);
}

TEST(Sorting, FindsAndCountsElements) {
  const Array x = asarray({3, 0, 3, 1});
  const Unique distinct = unique(x, {.counts = true});
  EXPECT_THAT(to_vector<int>(*distinct.counts), ElementsAre(1, 1, 2));
  EXPECT_THAT(to_vector<int>(searchsorted(distinct.values, x)), ElementsAre(2, 0, 2, 1));
  EXPECT_THAT(to_vector<int>(bincount(x)), ElementsAre(1, 1, 0, 2));
  EXPECT_THAT(to_vector<int>(histogram(x, 2).counts), ElementsAre(2, 2));
}

}  // namespace
}  // namespace brazen
