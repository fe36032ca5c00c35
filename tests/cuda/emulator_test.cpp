// The emulator must catch faults that are planted in generated kernels, and the runtime must then
// name the op. A fault ends a device for good, so each is planted in a process of its own.
#include <gmock/gmock.h>

#include <iostream>

#include "brazen/brazen.h"
#include "jit/plan/executor.h"
#include "kernels/prelude_text.h"
#include "tests/jit/graphs.h"

namespace brazen::jit {
namespace {

// Runs the program with the last `old` in its source replaced. Exits with 1 after a DeviceError.
[[noreturn]] void run_edited(Array (*record)(), const std::string& old,
                             const std::string& replacement) {
  const FlagScope scope({.use_cuda = true});
  const Array result = record();
  WalkedGraph graph(result);
  const auto plan = make_plan(graph, target_of(graph.device()), false);
  std::string& source = plan->sources.at(0);
  source = with_prelude(source);
  source.replace(source.rfind(old), old.size(), replacement);
  try {
    Executor().run(*plan, graph);
    sync(result);
  } catch (const DeviceError& error) {
    std::cerr << error.what() << '\n';
    std::_Exit(1);
  }
  std::_Exit(0);
}

Array transposed() { return -transpose(input({40, 60})); }
Array row_sums() { return sum(input({3, 4096}), 1); }
Array doubled() { return input({1008}) * 2; }

class Emulator : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};
using testing::ExitedWithCode;

TEST_F(Emulator, PassesKernelsWithNothingPlanted) {
  for (const auto record : {transposed, row_sums, doubled}) {
    EXPECT_EXIT(run_edited(record, "phase0", "phase0"), ExitedWithCode(0), "^$");
  }
}

TEST_F(Emulator, CatchesAMissingBarrier) {
  EXPECT_EXIT(run_edited(transposed, "first_column);\n    __syncthreads();", "first_column);"),
              ExitedWithCode(1),
              "depends on the order of threads.*for negative .recorded at .*emulator_test.cpp");
  EXPECT_EXIT(run_edited(row_sums, "__syncthreads();\n  const auto one", "const auto one"),
              ExitedWithCode(1), "depends on the order of threads.*for sum");
}

TEST_F(Emulator, CatchesAnOverrun) {
  EXPECT_EXIT(run_edited(doubled, "digits, extent0)", "digits, extent0 + 1)"), ExitedWithCode(1),
              "heap-buffer-overflow.*for multiply");
  EXPECT_EXIT(run_edited(row_sums, "u64 exchange[", "u8 exchange["), ExitedWithCode(1),
              "global-buffer-overflow");
}

TEST_F(Emulator, CatchesAMisalignedAccess) {
  EXPECT_EXIT(run_edited(doubled, "input0 + (0)", "input0 + 1"), ExitedWithCode(1), "misaligned");
}

TEST_F(Emulator, CatchesADivergentShuffle) {
  EXPECT_EXIT(run_edited(row_sums, "sum1[0].end_step();", "if (member != 5) sum1[0].end_step();"),
              ExitedWithCode(1), "a warp diverged");
}

TEST_F(Emulator, ALaunchThatIsRefusedNamesItsOp) {
  const FlagScope scope({.use_cuda = true});
  WalkedGraph graph(doubled());
  Target target = target_of(graph.device());
  target.max_blocks = 0;
  EXPECT_THAT(
      [&] { Executor().run(*make_plan(graph, target, false), graph); },
      testing::ThrowsMessage<DeviceError>(testing::HasSubstr("launching the kernel for multiply")));
}

TEST_F(Emulator, RunsTheCppApi) {
  ASSERT_TRUE(has_cuda());
  const Array x = to_device(asarray({1.0F, 2.0F, 4.0F}), DeviceId::cuda(1));
  const Array y = x / sum(x) * 7;
  EXPECT_EQ(y.device(), DeviceId::cuda(1));
  sync({&y, 1}, Wait::no);
  EXPECT_THAT(to_vector<float>(y), testing::Pointwise(testing::FloatEq(), {1.0F, 2.0F, 4.0F}));
}

}  // namespace
}  // namespace brazen::jit
