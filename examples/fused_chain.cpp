// Standardises the rows of a matrix and squashes them, in one kernel and with no Python.
#include <brazen/brazen.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <vector>

namespace bz = brazen;

int main() {
  const bz::Array x = bz::asarray({1.0F, 2.0F, 3.0F, 30.0F, 20.0F, 10.0F}, {2, 3});

  // These lines only record. The named intermediates are never stored.
  const bz::Array centred = x - bz::mean(x, /*axes=*/1, /*keepdims=*/true);
  const bz::Array spread = bz::sqrt(bz::mean(centred * centred, /*axes=*/1, /*keepdims=*/true));
  const bz::Array result = bz::tanh(centred / spread);

  // Asking for the values fuses, compiles and runs the chain.
  const std::vector<float> values = bz::to_vector<float>(result);
  const std::int64_t kernels = bz::stats().kernels_launched;
  std::cout << result << "\nkernels launched: " << kernels << '\n';

  // Of three evenly spaced numbers, the outer two are sqrt(1.5) deviations from the mean.
  const float outer = std::tanh(std::sqrt(1.5F));
  const std::vector<float> expected{-outer, 0, outer, outer, 0, -outer};
  const auto is_close = [](float first, float second) { return std::abs(first - second) < 1e-6F; };
  if (kernels != 1 || !std::ranges::equal(values, expected, is_close)) {
    std::cerr << "expected one kernel, and the values 0 and +-" << outer << '\n';
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
