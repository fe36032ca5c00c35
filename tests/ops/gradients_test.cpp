#include <gmock/gmock.h>

#include <thread>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::ElementsAre;

TEST(Gradients, AreTakenOfOneTargetOrSeveralAfterASync) {
  const Array x = asarray({1.0F, 2.0F});
  const Array weight = asarray({3.0F});
  const Array y = x * x * weight;
  sync(y);
  const std::vector<Array> gradients = grad(y, {x, weight});
  EXPECT_THAT(to_vector<float>(gradients[0]), ElementsAre(6, 12));
  EXPECT_THAT(to_vector<float>(gradients[1]), ElementsAre(5));
  EXPECT_THAT(to_vector<float>(grad(gradients[0], x)), ElementsAre(6, 6));
}

TEST(Gradients, FitAValueInALoopThatNeverSyncs) {
  const Array weight = zeros({2});
  const Array wanted = asarray({1.0F, -2.0F});
  const std::int64_t before = stats().live_nodes;
  for (int step = 0; step < 200; ++step) {
    update(weight, weight - 0.25 * grad(square(weight - wanted), weight));
  }
  EXPECT_LT(stats().live_nodes - before, 50);
  EXPECT_THAT(to_vector<float>(weight), ElementsAre(1, -2));
}

TEST(Gradients, FollowAUsersRule) {
  const Array x = asarray({1.0F, 2.5F});
  const GradientFunction rule = [](std::span<const Array> given, std::span<const Array> saved) {
    return std::vector<std::optional<Array>>{given[0] * saved[0]};
  };
  const Array y = with_gradient(std::array{floor(x)}, {&x, 1}, std::array{x * 10}, rule)[0];
  EXPECT_THAT(to_vector<float>(y), ElementsAre(1, 2));
  EXPECT_THAT(to_vector<float>(grad(y * 2, x)), ElementsAre(20, 50));
}

TEST(Gradients, AreRightOrRefusedWhileOtherThreadsCutHistory) {
  const Array x = asarray({1.0F});
  const Array shared = x * 1;
  const std::int64_t before = stats().live_nodes;
  const auto work = [&] {
    const FlagScope scope({.history_budget = 10'000});
    for (int round = 0; round < 2000; ++round) {
      const Array next = Array(shared.share_node()) + asarray({1.0F});
      shared.rebind(next.share_node());
      sync(next);
      try {
        EXPECT_EQ(item<float>(grad(next, x)), 1);
      } catch (const ValueError&) {
        shared.rebind((x * 1).share_node());
      }
    }
  };
  {
    const std::jthread first(work);
    const std::jthread second(work);
    work();
  }
  shared.rebind((x * 1).share_node());
  EXPECT_EQ(stats().live_nodes, before);
}

}  // namespace
}  // namespace brazen
