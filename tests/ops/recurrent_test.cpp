#include <gtest/gtest.h>

#include <array>

#include "brazen/brazen.h"

namespace brazen {
namespace {

TEST(Recurrent, ALayerIsItsCellStepByStep) {
  seed(0);
  const std::array weights = {nn::RecurrentWeights{randn({12, 4}), randn({12, 3}), randn({12})}};
  const Array x = randn({6, 2, 4});
  std::optional<nn::RecurrentState> state;
  for (const Array& row : unstack(x))
    state = nn::recurrent_step(nn::Cell::lstm, row, weights[0], state);
  const Array by_steps = state.value().hidden;
  const Array at_once = slice(nn::recurrent(nn::Cell::lstm, x, weights).output, {-1});
  EXPECT_LT(item<float>(max(abs(at_once - by_steps))), 1e-6);
  for (const Array& target : {x, weights[0].hidden}) {
    EXPECT_LT(item<float>(max(abs(grad(at_once, target) - grad(by_steps, target)))), 1e-5);
  }
  EXPECT_THROW(nn::recurrent(nn::Cell::gru, x, weights), ValueError);
}

}  // namespace
}  // namespace brazen
