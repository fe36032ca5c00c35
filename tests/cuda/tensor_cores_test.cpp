// Each wrapper of mma.sync, with its operands dealt to lanes by the PTX ISA's formulas for single
// elements. On hardware this checks those; on the emulator, that it agrees with them.
#include <gtest/gtest.h>

#include <random>

#include "jit/compile/kernel_cache.h"
#include "kernels/cuda/gpu.h"
#include "tests/cuda/emulator/elements.h"
#include "tests/cuda/problems.h"

namespace brazen::cuda {
namespace {

// A lane has ten words: four of A, two of B and four of C.
const std::string kSource = R"(#include "kernels/cuda/prelude/instructions.h"
namespace brazen::prelude {
extern "C" __global__ void __launch_bounds__(32) run(u32* words, int which) {
  u32* const a = words + 10 * threadIdx.x;
  f32* const floats = reinterpret_cast<f32*>(a + 6);
  i32* const integers = reinterpret_cast<i32*>(a + 6);
  if (which == 0) mma_m16n8k8_f16(floats, a, a + 4);
  if (which == 1) mma_m8n8k16_s8(integers, a, a + 4);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  if (which == 2) mma_m16n8k16_f16(floats, a, a + 4);
  if (which == 3) mma_m16n8k16_bf16(floats, a, a + 4);
  if (which == 4) mma_m16n8k32_s8(integers, a, a + 4);
  if (which == 5) mma_m16n8k256_b1(integers, a, a + 4);
#endif
}
}
)";

struct Instruction {
  const char* name;
  int number;
  DType dtype;  // boolean for one bit
  int rows;
  int depth;
  // For element i of the lane that is member t of its group.
  bool (*is_in_lower_half)(int i);
  int (*depth_in_a)(int t, int i);
  int (*depth_in_b)(int t, int i);
};

constexpr auto kHalfRow = [](int i) { return (i >= 2 && i < 4) || i >= 6; };
constexpr auto kHalfA = [](int t, int i) { return t * 2 + (i & 1) + (i >= 4 ? 8 : 0); };
constexpr auto kHalfB = [](int t, int i) { return t * 2 + (i & 1) + (i >= 2 ? 8 : 0); };
constexpr auto kByteRow = [](int i) { return (i >= 4 && i < 8) || i >= 12; };
constexpr auto kByteA = [](int t, int i) { return t * 4 + (i & 3) + (i >= 8 ? 16 : 0); };
constexpr auto kByteB = [](int t, int i) { return t * 4 + (i & 3) + (i >= 4 ? 16 : 0); };

// The smaller shapes are the first elements of the larger.
const std::vector<Instruction> kInstructions = {
    {"m16n8k8_f16", 0, DType::float16, 16, 8, kHalfRow, kHalfA, kHalfB},
    {"m8n8k16_s8", 1, DType::int8, 8, 16, kByteRow, kByteA, kByteB},
    {"m16n8k16_f16", 2, DType::float16, 16, 16, kHalfRow, kHalfA, kHalfB},
    {"m16n8k16_bf16", 3, DType::bfloat16, 16, 16, kHalfRow, kHalfA, kHalfB},
    {"m16n8k32_s8", 4, DType::int8, 16, 32, kByteRow, kByteA, kByteB},
    {"m16n8k256_b1", 5, DType::boolean, 16, 256,
     [](int i) { return (i >= 32 && i < 64) || i >= 96; },
     [](int t, int i) { return t * 32 + (i & 31) + (i >= 64 ? 128 : 0); },
     [](int t, int i) { return t * 32 + (i & 31) + (i >= 32 ? 128 : 0); }},
};

std::string registers(DType dtype, const std::vector<double>& elements, std::size_t words) {
  std::string bytes = emulator::encode(dtype, elements);
  bytes.resize(4 * words);
  for (std::size_t at = 0; dtype == DType::boolean && at < elements.size(); ++at) {
    bytes[at / 8] |= static_cast<int>(elements[at]) << at % 8;
  }
  return bytes;
}

class TensorCores : public testing::TestWithParam<Instruction> {};

TEST_P(TensorCores, HoldFragmentsAsDocumented) {
  const Instruction& mma = GetParam();
  Gpu& device = gpu(kGpu);
  if (mma.number >= 2 && device.properties.architecture < 80) GTEST_SKIP() << "it needs sm_80";
  std::mt19937 generator;
  const auto matrix = [&](int rows, int columns) {
    std::vector values(rows, std::vector<double>(columns));
    for (auto& row : values) {
      for (double& value : row) {
        value = mma.dtype == DType::boolean ? generator() % 2 : generator() % 256 - 128.0;
      }
    }
    return values;
  };
  const auto a = matrix(mma.rows, mma.depth);
  const auto b = matrix(mma.depth, 8);
  auto c = matrix(mma.rows, 8);
  const DType sum = is_float(mma.dtype) ? DType::float32 : DType::int32;
  if (sum == DType::int32) {
    for (auto& row : c) row[0] = 0x1p31 - 1;  // which must wrap
  }
  const auto dealt = [&] {
    std::string bytes;
    for (int lane = 0; lane < 32; ++lane) {
      const auto [group, t] = std::div(lane, 4);
      std::vector<double> of_a(mma.rows * mma.depth / 32), of_b(mma.depth / 4), of_c(mma.rows / 4);
      for (int i = 0; i < std::ssize(of_a); ++i) {
        of_a[i] = a[group + (mma.is_in_lower_half(i) ? 8 : 0)][mma.depth_in_a(t, i)];
      }
      for (int i = 0; i < std::ssize(of_b); ++i) of_b[i] = b[mma.depth_in_b(t, i)][group];
      for (int i = 0; i < std::ssize(of_c); ++i)
        of_c[i] = c[group + (i >= 2 ? 8 : 0)][t * 2 + (i & 1)];
      bytes +=
          registers(mma.dtype, of_a, 4) + registers(mma.dtype, of_b, 2) + registers(sum, of_c, 4);
    }
    return bytes;
  };

  std::string bytes = dealt();
  const Buffer words(device.memory, bytes.size());
  device.staging.upload(words.data(), bytes.data(), bytes.size());
  void* address = words.data();
  int number = mma.number;
  std::array<void*, 2> parameters = {static_cast<void*>(&address), &number};
  const ModuleRef module = jit::load_modules({&kSource, 1}, kGpu).front();
  device.stream.launch(module->symbol("run"), 1, 32, parameters.data(), kOrigin);
  device.staging.download(bytes.data(), words.data(), bytes.size());

  for (int at = 0; at < mma.rows * 8; ++at) {
    for (int k = 0; k < mma.depth; ++k) c[at / 8][at % 8] += a[at / 8][k] * b[k][at % 8];
  }
  EXPECT_EQ(emulator::decode(DType::uint32, bytes), emulator::decode(DType::uint32, dealt()));
}

INSTANTIATE_TEST_SUITE_P(Wrappers, TensorCores, testing::ValuesIn(kInstructions),
                         [](const auto& each) { return std::string(each.param.name); });

}  // namespace
}  // namespace brazen::cuda
