#include <gmock/gmock.h>

#include <cmath>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

TEST(Nn, PoolsAndGivesATieToTheFirst) {
  const Array x = asarray({1.0, 3.0, 3.0, 0.0}, {1, 2, 2});
  const Array pooled = nn::max_pool(x, 2, {.kernel = {2}});
  EXPECT_EQ(item<double>(pooled), 3);
  EXPECT_THAT(to_vector<double>(grad(pooled, x)), ElementsAre(0, 1, 0, 0));
}

TEST(Nn, NormalisesABatchAndTracksIt) {
  const nn::RunningStatistics running{zeros({1}), ones({1}), 0.5};
  const Array y = nn::batch_norm(asarray({1.0, 5.0}, {2, 1}), running, true, {.eps = 0});
  EXPECT_THAT(to_vector<double>(y), ElementsAre(-1, 1));
  EXPECT_EQ(item<double>(running.mean), 1.5);
  EXPECT_EQ(item<double>(running.variance), 4.5);
}

TEST(Nn, ScoresLabelsAndChecksThem) {
  const Array logits = nn::init::constant(empty({1, 4}, DType::float64), 2);
  EXPECT_THAT(item<double>(nn::cross_entropy(logits, asarray({3}))),
              DoubleNear(std::log(4), 1e-14));
  EXPECT_THROW(nn::cross_entropy(logits, asarray({-1})), IndexError);
}

}  // namespace
}  // namespace brazen
