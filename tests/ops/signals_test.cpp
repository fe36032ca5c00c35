#include <gmock/gmock.h>

#include <cmath>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::ElementsAre;

TEST(Signals, TransformsAndDifferentiates) {
  const Array x = asarray({1.0, 2.0, 3.0, 4.0});
  const Array spectrum = fft::rfft(x);
  EXPECT_THAT(to_vector<double>(real(spectrum)), ElementsAre(10, -2, -2));
  EXPECT_THAT(to_vector<double>(imag(spectrum)), ElementsAre(0, 2, 0));
  EXPECT_THAT(to_vector<double>(grad(imag(spectrum), x)), ElementsAre(0, -1, 0, 1));
}

// Short, a rectangle with ragged sides, and a prime.
TEST(Signals, InvertsTransformsOfEachKindOfLength) {
  for (const std::int64_t length : {45, 2 * 19 * 23, 263}) {
    const Array x = reshape(sin(arange(3 * length, DType::float64)), {length, 3});
    const Array again = fft::irfft(fft::rfft(x, {}, 0), length, 0);
    EXPECT_TRUE(item<bool>(allclose(again, x, 0, 1e-14))) << length;
  }
}

TEST(Signals, ConvolvesAndLeavesNanOut) {
  EXPECT_THAT(to_vector<int>(convolve(asarray({1, 2, 3}), asarray({1, 10}))),
              ElementsAre(1, 12, 23, 30));
  const Array pairs = sliding_window_view(asarray({1.0F, NAN, 3.0F, 5.0F}), {2});
  EXPECT_THAT(to_vector<float>(nanmean(pairs, 1)), ElementsAre(1, 3, 4));
}

}  // namespace
}  // namespace brazen
