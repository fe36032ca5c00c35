// What the real NVRTC makes of each schedule, at sizes that matter on a GPU. Nothing runs.
#include <gmock/gmock.h>

#include <regex>

#include "brazen/brazen.h"
#include "jit/compile/cuda_compiler.h"
#include "jit/plan/plan.h"
#include "kernels/prelude_text.h"
#include "tests/cuda/emulator/real_nvrtc.h"
#include "tests/jit/graphs.h"

namespace brazen::jit {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr Target kH100{.threads = 132, .is_cuda = true, .max_blocks = (1U << 31) - 1};

// Stored as far as planning can tell.
Array unallocated(const Shape& shape, DType dtype = DType::float32) {
  return Array(make_stored_node(dtype, shape, std::make_shared<Buffer>()));
}

Array layer_norm(const Array& x) {
  const Array centred = x - mean(x, -1, true);
  return centred / sqrt(mean(square(centred), -1, true) + 1e-5) * unallocated({x.shape()[1]});
}

struct Sample {
  const char* name;
  const char* schedule;
  Array (*record)();
  int wide_loads = 0;  // in the code, where that shows that the input is read once
};

const std::vector<Sample> kSamples = {
    {"map", "map", [] { return tanh(unallocated({100'000'003}) * 2); }},
    {"float16_map", "map", [] { return unallocated({1 << 26}, DType::float16) * 2; }},
    {"bfloat16_map", "map", [] { return maximum(unallocated({1 << 26}, DType::bfloat16), 0); }},
    {"uint8_map", "map", [] { return unallocated({1 << 26}, DType::uint8) + 1; }},
    {"float64_map_past_32_bits", "map",
     [] { return unallocated({1LL << 32}, DType::float64) / 3; }},
    {"softmax", "row", [] { return softmax(unallocated({8192, 1024})); }, 4},
    {"half_log_softmax", "row",
     [] { return log_softmax(unallocated({8000, 2000}, DType::float16)); }, 2},
    {"layer_norm", "row", [] { return layer_norm(unallocated({8192, 4096})); }, 8},
    {"looped_softmax", "row", [] { return softmax(unallocated({1024, 131'072})); }},
    {"column_sum", "column", [] { return sum(unallocated({1000, 65'536}), 0); }},
    {"split_column_sum", "split", [] { return sum(unallocated({100'000, 512}), 0); }},
    {"total", "split", [] { return sum(unallocated({1 << 28})); }},
    {"channels_last", "tile",
     [] { return permute_dims(unallocated({30, 32, 4, 2000}), {0, 2, 3, 1}); }},
};

std::ptrdiff_t count(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return std::distance(std::sregex_iterator(text.begin(), text.end(), expression), {});
}

class CudaCode : public testing::TestWithParam<Sample> {};

TEST_P(CudaCode, HasWideAccessesAndNoSpills) {
  const Sample& sample = GetParam();
  Explanation explanation;
  make_plan(WalkedGraph(sample.record()), kH100, false, &explanation);
  ASSERT_EQ(explanation.kernels.size(), 1U);
  const KernelReport& kernel = explanation.kernels[0];
  EXPECT_EQ(kernel.schedule, sample.schedule);
  for (const int architecture : {75, 80, 90}) {
    const auto [ptx, complaint] = emulator::compile_for_gpu(
        with_prelude(kernel.source), nvrtc_options(architecture), architecture);
    EXPECT_EQ(complaint, "");
    const std::string first_phase = ptx.substr(0, ptx.find(".entry phase1"));
    const auto wide_loads = count(first_phase, R"(ld\.global(\.nc)?\.(v4\..32|v2\..64))");
    EXPECT_GT(wide_loads, 0);
    EXPECT_EQ(wide_loads, count(first_phase, R"(ld\.global)"));
    if (sample.wide_loads != 0) {
      EXPECT_EQ(wide_loads, sample.wide_loads);
      EXPECT_THAT(ptx, Not(HasSubstr(".local")));
    }
    EXPECT_TRUE(kernel.schedule == "split" || count(ptx, R"(st\.global\.(v4\..32|v2\..64))") > 0);
    EXPECT_TRUE(kernel.schedule != "row" || count(ptx, "shfl.sync") > 0);
    EXPECT_EQ(count(ptx, R"(\b(atom|red)\.)"), 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Samples, CudaCode, testing::ValuesIn(kSamples),
                         [](const auto& each) { return std::string(each.param.name); });

// The threads of the phase that reads the input, which must be enough to keep memory busy.
std::int64_t reading_threads(const Array& result) {
  const auto plan = make_plan(WalkedGraph(result), kH100, false);
  const Launch& launch = plan->kernels.at(0).launches.at(0);
  return plan->sizes[launch.task_count] * plan->sizes[launch.threads];
}

TEST(CudaLayout, EveryLargeReductionFillsTheDevice) {
  const std::vector<Shape> shapes = {{32, 96, 56, 56},   {64, 28, 28, 64},     {100, 2, 50'000, 4},
                                     {3, 1000, 5000, 3}, {2, 2, 2, 3'000'000}, {300'000, 8, 3, 5}};
  for (const Shape& shape : shapes) {
    for (unsigned set = 1; set < 16; ++set) {
      Shape axes;
      for (int axis = 0; axis < 4; ++axis) {
        if ((set >> axis & 1) != 0) axes.push_back(axis);
      }
      EXPECT_GE(reading_threads(sum(unallocated(shape), Axes(axes))), 16'000)
          << to_string(shape) << " over " << to_string(axes);
    }
  }
}

TEST(RealNvrtc, ASpillIsNoticed) {
  const std::string source = R"(
      extern "C" __global__ void __launch_bounds__(1024, 2) crowded(volatile float* x) {
        float held[64];
        _Pragma("unroll") for (int at = 0; at < 64; ++at) held[at] = x[at];
        _Pragma("unroll") for (int at = 0; at < 64; ++at) x[at] = held[63 - at];
      })";
  EXPECT_THAT(emulator::compile_for_gpu(source, {}, 90).complaint, HasSubstr("spill"));
}

}  // namespace
}  // namespace brazen::jit
