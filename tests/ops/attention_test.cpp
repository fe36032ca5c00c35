#include <gtest/gtest.h>

#include "brazen/brazen.h"

namespace brazen {
namespace {

// Equal scores make each query the mean of the values that it sees.
TEST(Attention, CausalQueriesAverageTheValuesSoFar) {
  for (const std::int64_t length : {5, 300}) {
    const Array positions = reshape(arange(length, DType::float32), {length, 1});
    const Array same = ones({length, 4});
    const Array means =
        nn::scaled_dot_product_attention(same, same, positions, {.is_causal = true});
    EXPECT_LT(item<float>(max(abs(means - positions / 2))), 1e-3);
    EXPECT_NEAR(item<float>(slice(grad(means, positions), {-1, 0})), 1.0 / length, 1e-6);
  }
}

TEST(Attention, GivesItsWeightsUnderSeveralMasks) {
  const Array keys = arange(4);
  const Array same = ones({4, 2});
  const auto [output, weights] = nn::attention_with_weights(
      same, same, eye(4), {.masks = {keys == 0, keys == 3}, .true_hides = true});
  EXPECT_TRUE(item<bool>(all(weights == where((keys == 1) | (keys == 2), 0.5, 0))));
  EXPECT_TRUE(item<bool>(all(output == weights)));
}

}  // namespace
}  // namespace brazen
