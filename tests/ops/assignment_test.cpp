#include <gmock/gmock.h>

#include <thread>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Assignment, ReachesTheBaseAndItsViews) {
  const Array grid = asarray({1, 2, 3, 4, 5, 6}, {2, 3});
  const Array earlier = grid + 0;
  const Array column = slice(grid, {Ellipsis{}, 1});
  Array row = slice(grid, {0});
  row += 10;
  assign(grid, {1, Slice{.step = -2}}, asarray({7, 8}));
  EXPECT_THAT(to_vector<int>(grid), ElementsAre(11, 12, 13, 8, 5, 7));
  EXPECT_THAT(to_vector<int>(column), ElementsAre(12, 5));
  EXPECT_THAT(to_vector<int>(earlier), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Assignment, AtAMaskIsOneKernel) {
  const Array x = asarray({-1.0F, 4.0F, 9.0F});
  const std::int64_t before = stats().kernels_launched;
  assign(x, {x > 0}, sqrt(slice(x, {x > 0})));
  EXPECT_THAT(to_vector<float>(x), ElementsAre(-1, 2, 3));
  EXPECT_EQ(stats().kernels_launched - before, 1);
}

TEST(Assignment, AtRepeatedIndicesKeepsTheLastOrAddsAll) {
  const Array indices = asarray({2, 0, 2});
  const Array values = asarray({1, 2, 3});
  const Array x = zeros({3}, DType::int32);
  EXPECT_THAT(to_vector<int>(scatter(x, 0, indices, values)), ElementsAre(2, 0, 3));
  add_at(x, {indices}, values);
  EXPECT_THAT(to_vector<int>(x), ElementsAre(2, 0, 4));
}

TEST(Assignment, InPlaceLeavesWhatOtherThreadsReadWhole) {
  constexpr int kWidth = 1 << 12;
  const Array grid = zeros({64, kWidth});
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Array version(grid.share_node());
      const std::vector<float> row = to_vector<float>(slice(version, {1}));
      ASSERT_THAT(row, Each(row[0]));
      ASSERT_EQ(item<float>(slice(version, {1, 0})), row[0]);
    }
  });
  for (int round = 1; round <= 300; ++round) {
    assign(grid, {1}, round);
    sync(grid);
  }
}

}  // namespace
}  // namespace brazen
