// Trains a small network to tell three spirals apart, saves it and loads it again, with no Python.
#include <brazen/brazen.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <iostream>
#include <map>
#include <numbers>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace bz = brazen;

namespace {

constexpr std::int64_t kArms = 3;
constexpr std::int64_t kWidth = 64;
constexpr int kSteps = 600;
constexpr int kReports = 12;

using Weights = std::map<std::string, bz::Array>;

// Points, and the arm that each is on.
std::pair<bz::Array, bz::Array> spirals(std::int64_t count) {
  const bz::Array arms = bz::randint(0, kArms, {count});
  const bz::Array radius = 0.1 + bz::rand({count});
  const bz::Array angle =
      arms * (2 * std::numbers::pi / kArms) + 5 * radius + 0.2 * bz::randn({count});
  return {bz::stack({radius * bz::cos(angle), radius * bz::sin(angle)}, 1), arms};
}

void add_layer(Weights& weights, const std::string& name, std::int64_t inputs,
               std::int64_t outputs) {
  weights.emplace(name + ".weight", bz::nn::init::scaled_normal(bz::zeros({outputs, inputs})));
  weights.emplace(name + ".bias", bz::zeros({outputs}));
}

bz::Array scores(const Weights& weights, const bz::Array& points) {
  const auto layer = [&](const std::string& name, const bz::Array& x) {
    return bz::nn::linear(x, weights.at(name + ".weight"), weights.at(name + ".bias"));
  };
  return layer("last", bz::nn::gelu(layer("middle", bz::nn::gelu(layer("first", points)))));
}

void train(const Weights& weights) {
  bz::optim::Adam optimizer(weights | std::views::values | std::ranges::to<std::vector>(),
                            {.lr = 1e-2});
  for (int step = 0; step < kSteps; ++step) {
    const auto [points, arms] = spirals(256);
    const bz::Array loss = bz::nn::cross_entropy(scores(weights, points), arms);
    optimizer.step(loss);
    if (step % (kSteps / kReports) != 0) continue;
    const auto value = bz::item<double>(loss);
    std::cout << std::format("step {:3}/{}  loss {:.3f} {}\n", step, kSteps, value,
                             std::string(std::lround(40 * value), '#'));
  }
}

}  // namespace

int main() {
  bz::seed(0);
  Weights weights;
  add_layer(weights, "first", 2, kWidth);
  add_layer(weights, "middle", kWidth, kWidth);
  add_layer(weights, "last", kWidth, kArms);
  train(weights);

  const std::filesystem::path path = "spirals.safetensors";
  bz::save(weights, path);
  const auto [points, arms] = spirals(3000);
  const auto accuracy =
      bz::item<double>(bz::mean(bz::argmax(scores(bz::load(path), points), 1) == arms));
  std::cout << std::format("{} tells {:.1f}% of new points apart\n", path.string(), 100 * accuracy);
  return accuracy > 0.98 ? EXIT_SUCCESS : EXIT_FAILURE;
}
