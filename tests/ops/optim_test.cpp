#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

Array distance(const Array& weight) { return sum(square(weight - asarray({1.0F, -2.0F}))); }

TEST(Optim, FindsAMinimum) {
  const Array weight = zeros({2});
  optim::SGD optimizer({weight}, {.lr = 0.1, .momentum = 0.5});
  for (int step = 0; step < 60; ++step) optimizer.step(distance(weight));
  EXPECT_THAT(to_vector<float>(weight), ElementsAre(FloatNear(1, 1e-5), FloatNear(-2, 1e-5)));
}

TEST(Optim, ResumesFromItsState) {
  const Array weight = zeros({2});
  optim::Adam first({weight});
  first.options().lr = 0.25;
  first.step(distance(weight));
  EXPECT_THAT(to_vector<float>(*first.grad(weight)), ElementsAre(-2, 4));

  const Array copy = detach(weight);
  optim::Adam second({copy});
  second.load_state_dict(first.state_dict());
  first.step(distance(weight));
  second.step(distance(copy));
  EXPECT_EQ(to_vector<float>(copy), to_vector<float>(weight));
  EXPECT_THROW(optim::SGD({copy}).load_state_dict(first.state_dict()), ValueError);
}

}  // namespace
}  // namespace brazen
