// The generated product kernels, with no library. Each is chosen as if for a given GPU, so small
// problems reach them all, and sm_75's run on any GPU. Cases share kernels where they can.
#include <gmock/gmock.h>

#include <random>

#include "jit/compile/cuda_compiler.h"
#include "jit/products/gpu_schedule.h"
#include "kernels/prelude_text.h"
#include "tests/cuda/emulator/real_nvrtc.h"
#include "tests/cuda/problems.h"

namespace brazen::cuda {
namespace {

using enum DType;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Kind = ConvolutionLayout::Kind;

const Properties kH100{"", 90, 132, 0};
const Properties kSmall{"", 80, 1, 0};  // which any problem fills
const Properties kTuring{"", 75, 40, 0};

struct Solved {
  jit::GpuSchedule schedule;
  std::string source;
  int architecture;

  void expect_code(std::initializer_list<const char*> patterns) const {
    const auto [ptx, complaint] = emulator::compile_for_gpu(
        with_prelude(source), jit::nvrtc_options(architecture), architecture);
    EXPECT_EQ(complaint, "");
    for (const char* pattern : patterns) EXPECT_THAT(ptx, ContainsRegex(pattern));
    EXPECT_THAT(ptx, Not(ContainsRegex(R"(\.local|\s(atom|red)\.)")));
  }
};

constexpr const char* kWideLoad = R"(ld\.global(\.nc)?\.(v4\..32|v2\..64))";

Solved solve(const auto& layout, const char* kernel, const Properties& gpu = kH100,
             Variation variation = {}) {
  const Problem problem(layout, variation);
  const jit::GpuProduct product = jit::gpu_product(layout, problem.data);
  const jit::GpuSchedule schedule = jit::gpu_schedule(product, gpu);
  EXPECT_EQ(schedule.function, std::string("multiply_") + kernel);
  jit::run(product, schedule, problem.data, {kGpu, kOrigin});
  EXPECT_TRUE(problem.is_solved())
      << product.rows << " by " << product.columns << " by " << product.depth << ", " << kernel;
  return {schedule, jit::gpu_call(product, schedule, problem.data).source(), gpu.architecture};
}

ProductLayout with_int4(ProductLayout layout) {
  layout.right = {int32, Encoding::int4};
  return layout;
}

ProductLayout in_planes(ProductLayout layout, int left_bits, int right_bits, bool is_unipolar) {
  layout.left = {uint32, Encoding::bit_planes, left_bits};
  layout.right = {uint32, Encoding::bit_planes, right_bits};
  layout.is_unipolar = is_unipolar;
  return layout;
}

ProductLayout scaled(ProductLayout layout, std::int64_t group_size) {
  if (layout.right.encoding == Encoding::plain) layout.right.dtype = int8;
  layout.group_size = group_size;
  return layout;
}

TEST(GpuProducts, TakeAnyStrides) {
  const char* kernel = "tiles<Cores::scalar, 64>";
  const ProductLayout layout = dense(float32, 67, 70, 19);
  solve(layout, kernel, kH100, {.has_bias = false});
  solve(with_strides(layout, {1, 67}, {1, 71}), kernel);
  solve(with_strides(layout, {-41, 2}, {3, -211}), kernel);
  solve(with_strides(layout, {0, 1}, {1, 0}), kernel);
  solve(with_strides(dense(float32, 9, 5, 33), {33, 1, 0, 300}, {1, 5, -170, 0}, {2, 3}), kernel);
  solve(dense(float32, 9, 9, 16), kernel, kH100, {.offset = 1});
  solve(with_strides(dense(float64, 9, 66, 10), {10, 1, 90, 0, 180}, {1, 66, 0, 660, 0}, {2, 3, 2}),
        kernel);
}

TEST(GpuProducts, CutALongDepthIntoParts) {
  EXPECT_GT(solve(dense(float32, 9, 11, 1001), "tiles<Cores::scalar, 64>").schedule.parts, 2);
}

TEST(GpuProducts, UseLargeTilesWhenThereAreEnough) {
  solve(dense(float32, 131, 70, 20), "tiles<Cores::scalar, 128>", kSmall)
      .expect_code({kWideLoad, "fma.rn.f32"});
}

TEST(GpuProducts, GiveNarrowResultsAThreadOrAWarpEach) {
  solve(with_strides(dense(int8, 3, 5, 11), {11, 1, 33}, {1, 5, 55}, {21}), "lines<1, 1>");
  solve(dense(int8, 1, 1, 1), "lines<1, 1>");
  EXPECT_GT(solve(dense(float32, 1, 3, 5001), "lines<32, 1>").schedule.parts, 1);
  solve(dense(float32, 7, 2, 257), "lines<32, 1>");
}

TEST(GpuProducts, MultiplyFloat16OnTensorCores) {
  solve(rounded(dense(float16, 70, 131, 72), float16), "tiles<Cores::tensor_sm80, 128>", kSmall)
      .expect_code({kWideLoad, "mma.sync.aligned.m16n8k16.row.col.f32.f16"});
  const Solved turing =
      solve(rounded(with_strides(dense(float16, 17, 35, 602), {602, 1}, {1, 35}), float16),
            "tiles<Cores::tensor_sm75, 64>", kTuring);
  EXPECT_GT(turing.schedule.parts, 1);
  turing.expect_code({"mma.sync.aligned.m16n8k8"});
}

TEST(GpuProducts, MultiplyBfloat16OnTensorCoresFromSm80) {
  solve(rounded(dense(bfloat16, 13, 37, 1096), bfloat16), "few_rows<Cores::tensor_sm80>")
      .expect_code({kWideLoad, "mma.sync.aligned.m16n8k16.row.col.f32.bf16"});
  solve(rounded(dense(bfloat16, 13, 37, 136), bfloat16), "tiles<Cores::scalar, 64>", kTuring)
      .expect_code({kWideLoad});
}

TEST(GpuProducts, MultiplyInt8OnTensorCoresAndWrap) {
  solve(with_strides(dense(int8, 66, 67, 132), {132, 1}, {1, 67}), "tiles<Cores::tensor_sm80, 64>");
  const char* kernel = "few_rows<Cores::tensor_sm75>";
  solve(dense(int8, 16, 35, 1168), kernel, kTuring)
      .expect_code({kWideLoad, "mma.sync.aligned.m8n8k16"});
  solve(dense(int8, 1, 1, 140'000), kernel, kTuring, {.is_extreme = true});
}

TEST(GpuProducts, UnpackInt4ForTensorCores) {
  const char* instruction = "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8";
  solve(with_int4(dense(int8, 1, 70, 32)), "few_rows<Cores::tensor_sm80>");
  solve(with_int4(dense(int8, 16, 33, 1184)), "few_rows<Cores::tensor_sm80>")
      .expect_code({kWideLoad, instruction});
  solve(with_int4(dense(int8, 130, 65, 72)), "tiles<Cores::tensor_sm80, 128>", kSmall);
}

TEST(GpuProducts, CountBitsOfPlanes) {
  for (const bool is_unipolar : {false, true}) {
    const auto few = in_planes(dense(int8, 3, 35, 1025), 1, 1, is_unipolar);
    const auto many = in_planes(dense(int8, 18, 66, 513), 2, 3, is_unipolar);
    solve(in_planes(few, 8, 8, is_unipolar), "few_rows<Cores::tensor_sm80>");
    solve(many, "tiles<Cores::tensor_sm80, 64>", kH100, {.offset = 1});
    const Solved on_tensor_cores = solve(few, "few_rows<Cores::tensor_sm80>");
    const Solved on_turing = solve(many, "tiles<Cores::scalar, 64>", kTuring);
    if (!is_unipolar) continue;
    on_tensor_cores.expect_code({kWideLoad, "mma.sync.aligned.m16n8k256.*and.popc"});
    on_turing.expect_code({kWideLoad, "popc.b32"});
  }
}

TEST(GpuProducts, ScaleWeightsByGroup) {
  solve(rounded(scaled(dense(float16, 9, 66, 36), 6), float16), "tiles<Cores::scalar, 64>");
  solve(scaled(with_int4(dense(float32, 3, 7, 320)), 32), "lines<32, 4>");
  solve(scaled(with_int4(dense(float64, 2, 3, 24)), 3), "lines<1, 1>");
}

TEST(GpuConvolutions, CoverEachKindAndOrderOfChannels) {
  for (const Kind kind : kKinds) {
    for (const bool is_last : {false, true}) {
      ConvolutionLayout layout = ragged_convolution(kind, float32, is_last);
      solve(layout, "tiles<Cores::scalar, 64>", kH100, {.offset = 1});
      layout.output = {6, 2, 9};  // some read only padding, and some of the input is not read
      solve(layout, "tiles<Cores::scalar, 64>", kH100, {.has_bias = false, .offset = 1});
    }
  }
}

TEST(GpuConvolutions, UseTensorCores) {
  ConvolutionLayout layout = ragged_convolution(Kind::output, int8, true);
  layout.input_channels = 32;
  solve(layout, "tiles<Cores::tensor_sm80, 64>").expect_code({kWideLoad, "mma.sync"});
  layout = ragged_convolution(Kind::input_gradient, float16, true);
  layout.output_channels = 16;
  layout.stride = {1, 1, 1};
  solve(rounded(layout, float16), "tiles<Cores::tensor_sm80, 64>");
}

TEST(GpuConvolutions, TakeOneChannelAGroupDirectly) {
  for (const bool is_last : {false, true}) {
    ConvolutionLayout layout = ragged_convolution(Kind::output, float32, is_last);
    layout.groups = layout.input_channels = layout.output_channels = 3;
    solve(layout, "lines<1, 1>", kH100, {.offset = 1});
    layout.kind = Kind::weight_gradient;
    layout.batch = 3;
    EXPECT_GT(solve(layout, "lines<1, 1>").schedule.parts, 1);
  }
}

TEST(GpuConvolutions, CountIn64BitsWhenTheyMust) {
  ConvolutionLayout layout = ragged_convolution(Kind::input_gradient, float32, false);
  layout.groups = layout.input_channels = layout.output_channels = 2;
  layout.stride[2] = layout.padding[2] = 1LL << 32;
  EXPECT_THAT(solve(layout, "lines<1, 1>").source, HasSubstr("u64, true>"));
}

// As the prelude's Divisor does it.
template <class Index>
void expect_exact_quotients() {
  constexpr int kBits = 8 * sizeof(Index);
  constexpr std::uint64_t kMost = Index(-1) >> 1;
  std::mt19937_64 generator;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::uint64_t divisor =
        std::max<std::uint64_t>(1, (generator() & kMost) >> trial % kBits);
    std::vector<jit::GpuWord> words;
    jit::add_divisor<Index>(words, divisor);
    for (const std::uint64_t number :
         {kMost, kMost - kMost % divisor, kMost - kMost % divisor - 1}) {
      const auto high =
          static_cast<std::uint64_t>(__uint128_t{2 * number} * words[1].bits >> kBits);
      ASSERT_EQ(high >> words[2].bits, number / divisor) << number << " by " << divisor;
    }
  }
}

TEST(GpuDivisors, AreExactUpToTheTopBit) {
  expect_exact_quotients<std::uint32_t>();
  expect_exact_quotients<std::uint64_t>();
}

}  // namespace
}  // namespace brazen::cuda
