// Hot plans for a target whose cache is tiny, so that small arrays reach stretches, streaming and
// pipelines of bands. They must give the bits of the interpreter, which takes one op at a time.
#include <gtest/gtest.h>

#include <functional>
#include <limits>
#include <random>
#include <ranges>
#include <string>

#include "jit/plan/executor.h"
#include "ops/assignment.h"
#include "ops/joining.h"
#include "tests/jit/graphs.h"

namespace brazen::jit {
namespace {

constexpr Slice kAll{};
constexpr Slice kInner{1, -1};

using Arrays = std::vector<Array>;

std::string bytes_of(const Array& x) {
  const BufferRef values = host_values(x);
  return {static_cast<const char*>(values->data()),
          static_cast<std::size_t>(x.size() * item_size(x.dtype()))};
}

// Gives the kernels' schedules and sources.
std::string expect_right(const std::function<Arrays()>& program, std::int64_t cache_bytes = 1024) {
  Target target = target_of(DeviceId::cpu());
  target.threads = std::min(target.threads, 2);
  target.cache_bytes = cache_bytes;
  target.longest_pinned_row = kLongestPinnedRow;
  const Arrays results = program();
  std::vector<Node*> roots;
  for (const Array& result : results) roots.push_back(result.node());
  Graph graph;
  graph.walk(roots);
  Explanation explanation;
  Executor().run(*make_plan(graph, target, true, &explanation), graph);

  const FlagScope scope;
  flags().tier = Tier::interpreted;
  flags().no_fuse = true;
  for (const auto& [result, expected] : std::views::zip(results, program()))
    EXPECT_TRUE(bytes_of(result) == bytes_of(expected));
  std::string text;
  for (const KernelReport& kernel : explanation.kernels) text += kernel.schedule + kernel.source;
  return text;
}

Array stored(const Array& x) {
  host_values(x);
  return x;
}

Array neighbours(const Array& u) {
  return slice(u, {Slice{2}, kInner}) + slice(u, {Slice{0, -2}, kInner}) +
         slice(u, {kInner, Slice{2}}) + slice(u, {kInner, Slice{0, -2}});
}

class HotTypes : public testing::TestWithParam<DType> {
 protected:
  static Array sample(const Shape& shape) { return stored(astype(abs(input(shape)), GetParam())); }
};

TEST_P(HotTypes, StretchesStopAtEveryKindOfEdge) {
  const Array x = sample({23, 301});
  const std::string text = expect_right([&] {
    const Array u = x + roll(x, -1, 0);
    assign(u, {kInner, kInner}, neighbours(x));
    assign(u, {kAll, 200}, 7);
    const Array padded =
        pad(slice(pad(x, {{0, 0}, {3, 0}}, 1), {kAll, Slice{1}}), {{0, 0}, {0, 4}});
    return Arrays{u + roll(x, 70, 1) + slice(padded, {kAll, Slice{2, -4}})};
  });
  for (const char* call : {"stays_inside", "stays_outside", "stays_unwrapped"})
    EXPECT_TRUE(text.contains(call)) << call;
}

TEST_P(HotTypes, RowsOfAnyLengthAreStreamed) {
  for (const std::int64_t length : {516, 531}) {
    const Array x = sample({19, length});
    const auto rows = [&] { return Arrays{x + slice(x, {3})}; };
    EXPECT_TRUE(expect_right(rows).contains("store_streaming"));
    const auto pairs = [&] { return Arrays{-stack({x, x + slice(x, {0})}, -1)}; };
    EXPECT_TRUE(expect_right(pairs).contains("store_pairs<true>"));
  }
}

INSTANTIATE_TEST_SUITE_P(Widths, HotTypes,
                         testing::Values(DType::uint8, DType::float16, DType::float32,
                                         DType::float64));

TEST(Hot, SumsKeepTheirOrder) {
  for (const std::int64_t length : {33, 127, 1543}) {
    const Array x = input({9, length});
    expect_right([&] { return Arrays{x / sum(x, 1, true), sum(pad(x, {{0, 0}, {9, 2}}), 1)}; });
  }
}

TEST(Hot, AnUnrolledSumKeepsItsOrder) {
  for (const std::int64_t length : {33, 50}) {
    const Array points = input({700, 1, length});
    const Array centres = input({600, length});
    const auto program = [&] { return Arrays{min(sum(square(points - centres / 3), 2), 1)}; };
    EXPECT_FALSE(expect_right(program).contains("OrderedRowReduce"));
  }
}

TEST(Hot, ExtremesMindNanAndTheSignOfZero) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  const Array x = -abs(input({5, 203})) - 1;
  assign(x, {Slice{0, 3}, 17}, -0.0);
  assign(x, {1, 130}, 0.0);
  assign(x, {3, 41}, kNan);
  assign(x, {4, -1}, kNan);
  host_values(x);
  const auto program = [&] { return Arrays{1 / max(x, 1), -1 / min(-x, 1)}; };
  for (const Array& result : program()) {
    const std::vector<float> values = to_vector<float>(result);
    EXPECT_TRUE(values[0] < 0 && std::isinf(values[0]) && values[1] > 0 && std::isinf(values[1]));
    EXPECT_TRUE(std::isnan(values[3]) && std::isnan(values[4]));
  }
  expect_right([&] { return Arrays{isnan(max(x, 1)), 1 / max(x, 1) > 0, 1 / min(-x, 1) > 0}; });
}

TEST(Hot, ANormStoresAlongOneLongAxis) {
  const Array x = input({3, 8, 13, 37});
  const std::string text = expect_right([&] { return Arrays{x - mean(x, {0, 2, 3}, true)}; });
  EXPECT_TRUE(text.contains("store_streaming"));  // which rows of 37 are too short for
}

TEST(Hot, AReductionStoresALargeTransposeFirst) {
  const Array x = input({601, 601});
  const std::string text = expect_right([&] { return Arrays{sum(x * transpose(x), 1)}; });
  EXPECT_TRUE(text.contains("transpose("));
  EXPECT_FALSE(text.contains("load_strided"));
}

TEST(Hot, OneDivisorRoundsDown) {
  using Limits = std::numeric_limits<std::int32_t>;
  std::vector<std::int32_t> values = {Limits::min(), Limits::max(), -1, 0, 1, Limits::max() - 1};
  std::mt19937 random(1);  // NOLINT(*-msc*, bugprone-random-generator-seed)
  while (values.size() < 203)
    values.push_back(static_cast<std::int32_t>(random()) >> random() % 31);
  const Array x = asarray(values, {203});
  for (const std::int32_t divisor : {1, 3, 7, 255, 1 << 30, Limits::max(), 0, -1, -6}) {
    const Array y = asarray(std::vector{divisor}, {});
    const auto program = [&] { return Arrays{floor_divide(x, y), x % y}; };
    EXPECT_TRUE(expect_right(program).contains("floor_divide_by"));
  }
}

constexpr std::int64_t kCacheOfBands = 2 << 20;

TEST(Bands, AShrinkingStencilIsOnePipeline) {
  const Array x = input({307, 283});
  const std::string text = expect_right(
      [&] {
        Array u = x;
        for (int step = 0; step < 6; ++step) u = neighbours(u) * 0.25;
        return Arrays{u};
      },
      kCacheOfBands);
  EXPECT_TRUE(text.starts_with("pipeline"));
}

TEST(Bands, RandomStepsOfThreeFields) {
  int pipelines = 0;
  for (int seed = 0; seed < 6; ++seed) {
    const Array x = input({290 + seed, 259});
    const auto program = [&] {
      std::mt19937 random(seed);
      const auto rows = [&](std::int64_t fewer) {
        const auto start = static_cast<std::int64_t>(random() % (fewer + 1));
        return Slice{start, start + x.shape()[0] - fewer};
      };
      Arrays fields = {x + 1, x * 2, x - 3};
      for (int step = 0; step < 7; ++step) {
        const auto fewer = static_cast<std::int64_t>(1 + random() % 2);
        const Array& other = fields[(step + 2) % 3];
        const Array one = slice(other, {rows(fewer), Slice{1}});
        const Array change = tanh(one - slice(other, {rows(fewer), Slice{0, -1}}));
        assign(fields[step % 3], {rows(fewer), Slice{1}}, change + sin(one));
      }
      return fields;
    };
    pipelines += expect_right(program, kCacheOfBands).contains("pipeline") ? 1 : 0;
  }
  EXPECT_GE(pipelines, 3);
}

}  // namespace
}  // namespace brazen::jit
