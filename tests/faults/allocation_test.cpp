// Fails each allocation of a program in turn. It must give the right values or a memory error,
// leak nothing, and leave its arrays usable.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <new>
#include <random>

#include "brazen/brazen.h"
#include "jit/compile/background.h"
#include "jit/compile/kernel_cache.h"
#include "tests/faults/failing_allocations.h"

namespace brazen {
namespace {

using Values = std::vector<float>;

// Says whether it finished.
template <class Work>
bool attempt(std::int64_t number, std::int64_t more, const Work& work) try {
  const FailingAllocations failing(number, more);
  work();
  return true;
} catch (const std::bad_alloc&) {
  return false;
} catch (const MemoryError&) {
  return false;
}

Array table(std::int64_t rows, std::int64_t columns) {
  return astype(reshape(arange(rows * columns), {rows, columns}) % 7, DType::float32);
}

struct Program {
  const char* name;
  std::function<Array()> record;
  Tier tier = Tier::interpreted;
};

Array written() {
  const Array grid = table(40, 50);
  Array row = slice(grid, {3});
  row += 1;
  assign(grid, {grid > 5}, 0);
  sync(grid);
  const Array before = slice(grid, {Ellipsis{}, 1}) + 0;
  assign(grid, {Ellipsis{}, 1}, 9);
  add_at(grid, {asarray({2, 0, 2})}, 1);
  return sum(grid, 1) + before + sum(slice(row, {row > 2}));
}

Array differentiated() {
  const Array x = table(6, 5);
  const Array loss = sum(square(softmax(matmul(x, table(5, 4)))));
  sync(loss);
  return grad(loss, x);
}

const Program kPrograms[] = {
    {"Unplanned", [] { return softmax(transpose(table(5, 9))); }, Tier::automatic},
    {"Threads", [] { return sum(exp(table(700, 900)), 0); }},
    {"Compiled", [] { return softmax(table(5, 90)); }, Tier::compiled},
    {"Writes", written},
    {"Gradients", differentiated},
    {"Indexing",
     [] {
       return concat(
           std::array{take(table(4, 5), asarray({3, 0}), 0), cumulative_sum(table(3, 5), 0)}, 0);
     }},
    {"Pipeline",
     [] { return matmul(tanh(matmul(table(400, 20), table(20, 100))), table(100, 8)); }},
    {"Convolution",
     [] {
       const Array x = reshape(table(8, 16), {2, 4, 4, 4});
       return grad(nn::conv(x, reshape(table(12, 9), {3, 4, 3, 3})), x);
     }},
    {"Quantised", [] { return quant::linear(table(3, 64), quant::quantize(table(8, 64))); }},
    {"CodeOp",
     [] {
       return code({2}, DType::float32, {table(1, 2)},
                   {.cpu_src = "@out(0) = @in0(0, 1); @out(1) = 5;"});
     }},
};

class Allocation : public testing::TestWithParam<std::tuple<int, std::int64_t>> {
 protected:
  const Program& program = kPrograms[std::get<0>(GetParam())];
  const std::int64_t more = std::get<1>(GetParam());
  const FlagScope scope{{.tier = program.tier}};
  const Values expected = to_vector<float>(program.record());
};

TEST_P(Allocation, FailsAnywhere) {
  empty_cache();
  const Stats before = stats();
  std::int64_t number = 0;
  do {
    Values values;
    if (attempt(number++, more, [&] { values = to_vector<float>(program.record()); })) {
      ASSERT_EQ(values, expected) << number;
    }
    empty_cache();
    ASSERT_EQ(stats().live_nodes, before.live_nodes) << number;
    ASSERT_EQ(stats().bytes_in_use, before.bytes_in_use) << number;
  } while (FailingAllocations::has_failed());
  EXPECT_GT(number, 3);
}

TEST_P(Allocation, FailsInASyncThatCanBeRepeated) {
  std::int64_t number = 0;
  do {
    const Array result = program.record();
    empty_cache();
    attempt(number++, more, [&] { sync(result); });
    ASSERT_EQ(to_vector<float>(result), expected) << number;
  } while (FailingAllocations::has_failed());
}

// Once, and from then on.
INSTANTIATE_TEST_SUITE_P(Programs, Allocation,
                         testing::Combine(testing::Range<int>(0, std::size(kPrograms)),
                                          testing::Values(0, INT32_MAX)),
                         [](const auto& test) {
                           return kPrograms[std::get<0>(test.param)].name +
                                  std::string(std::get<1>(test.param) == 0 ? "Once" : "ForGood");
                         });

TEST(AllocationInAWrite, LeavesAllOfItOrNone) {
  const Values original = to_vector<float>(table(30, 40));
  const std::function<void(const Array&)> writes[] = {
      [](const Array& grid) { assign(slice(grid, {2}), {Slice{.step = 2}}, 9); },
      [](const Array& grid) { assign(grid, {grid > 3}, -1); },
      [](const Array& grid) { add_at(grid, {asarray({2, 0, 2})}, 1); }};
  for (const auto& write : writes) {
    const Array finished = table(30, 40);
    write(finished);
    std::int64_t number = 0;
    do {
      const Array grid = table(30, 40);
      sync(grid);
      const Array view = reshape(grid, {-1});
      const bool has_written = attempt(number++, INT32_MAX, [&] { write(grid); });
      const Values now = to_vector<float>(grid);
      ASSERT_TRUE(now == to_vector<float>(finished) || (now == original && !has_written)) << number;
      ASSERT_EQ(to_vector<float>(view), now) << number;
    } while (FailingAllocations::has_failed());
  }
}

// Whether compile_later and the thread behind it got through without a failure. It runs in a child,
// since a failure makes that thread pause.
bool compiles_untouched(std::int64_t number) {
  // No cache has seen this.
  const std::string source = "extern \"C\" int answer() { return 7; } // " +
                             std::to_string(std::random_device()()) + std::to_string(number);
  const pid_t child = fork();
  if (child == 0) {
    const auto request = jit::request_modules({source});
    attempt(number, 0, [&] {
      jit::compile_later(request);
      jit::wait_for_compiles();
    });
    const bool has_failed = FailingAllocations::has_failed();
    const ModuleRef module =
        request->is_ready ? request->modules[0] : jit::load_modules({&source, 1})[0];
    const bool is_right = reinterpret_cast<int (*)()>(module->symbol("answer"))() == 7;
    std::_Exit(is_right ? (has_failed ? 0 : 1) : 2);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) < 2) << number << ": " << status;
  return status != 0;
}

TEST(AllocationInTheBackground, FailsAnywhere) {
  std::int64_t number = 0;
  while (!compiles_untouched(number)) ++number;
  EXPECT_GT(number, 20);
}

}  // namespace
}  // namespace brazen
