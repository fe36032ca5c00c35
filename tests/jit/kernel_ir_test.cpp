// The IR itself: value numbering, the printer, the verifier and unrolling.
#include <gtest/gtest.h>

#include "core/error.h"
#include "jit/ir/rewrite.h"

namespace brazen::jit {
namespace {

class KernelIr : public testing::Test {
 protected:
  static IndexSpace matrix(Sizes& sizes) {
    IndexSpace space(sizes);
    space.add_axis(sizes.parameter(SizeOp::extent, 0, 0, 100));
    space.add_axis(sizes.constant(3));
    return space;
  }

  int load(DType dtype, int source = 0) {
    return phase.add({.code = Code::load, .dtype = dtype, .source = source, .index = element});
  }

  int sum(int terms) {
    return phase.add({.code = Code::reduce,
                      .dtype = phase[terms].dtype,
                      .op = Op::sum,
                      .operand_slots = {terms, kNone, kNone},
                      .axis = 1});
  }

  int store(int value, const Index& index, int source = 9) {
    return phase.add({.code = Code::store,
                      .dtype = phase[value].dtype,
                      .operand_slots = {value, kNone, kNone},
                      .source = source,
                      .index = index});
  }

  void expect_fault(std::string_view fault) const {
    try {
      verify(phase);
      ADD_FAILURE() << "accepted\n" << to_string(phase);
    } catch (const Error& error) {
      EXPECT_NE(std::string_view(error.what()).find(fault), std::string::npos) << error.what();
    }
  }

  Sizes sizes;
  Phase phase{matrix(sizes)};
  Index row = phase.space.variable(0);
  Index element = row * sizes.constant(3) + phase.space.variable(1);
  int x = load(DType::float32);
};

TEST_F(KernelIr, EqualInstructionsAreOne) {
  EXPECT_EQ(load(DType::float32), x);
  EXPECT_NE(load(DType::float32, 1), x);
  EXPECT_EQ(phase.add_map(Op::cast, DType::float32, x), x);
}

TEST_F(KernelIr, PrintsAndAcceptsARowSum) {
  store(sum(phase.add_map(Op::exp, DType::float32, x)), row);
  verify(phase);
  EXPECT_EQ(phase.reduced_axes(), only(1));
  EXPECT_EQ(to_string(phase),
            "axis i0 < s0 (now 100)\n"
            "axis i1 < 3\n"
            "%0: f32 = load node0[i0 * 3 + i1]\n"
            "%1: f32 = exp %0\n"
            "%2: f32 = sum %1 over i1\n"
            "%3: f32 = store %2 to node9[i0]\n");
}

TEST_F(KernelIr, UnrollsASumFromLeftToRightAndDropsDeadValues) {
  phase.add_map(Op::exp, DType::float32, x);
  store(sum(x), row);
  Rewriter rewriter(phase);
  rewriter.unroll(1);
  EXPECT_EQ(to_string(rewriter.finish()),
            "axis i0 < s0 (now 100)\n"
            "%0: f32 = load node0[i0 * 3]\n"
            "%1: f32 = load node0[i0 * 3 + 1]\n"
            "%2: f32 = add %0 %1\n"
            "%3: f32 = load node0[i0 * 3 + 2]\n"
            "%4: f32 = add %2 %3\n"
            "%5: f32 = constant 0x0\n"
            "%6: f32 = add %4 %5\n"
            "%7: f32 = store %6 to node9[i0]\n");
}

TEST_F(KernelIr, RejectsAMissingOperand) {
  phase.add_map(Op::add, DType::float32, x);
  expect_fault("operand count");
}

TEST_F(KernelIr, RejectsMixedOperands) {
  phase.add_map(Op::add, DType::float32, x, load(DType::float64, 1));
  expect_fault("wrong dtype");
}

TEST_F(KernelIr, RejectsAComparisonThatIsNotBool) {
  phase.add_map(Op::less, DType::float32, x, x);
  expect_fault("wrong dtype");
}

TEST_F(KernelIr, RejectsAConditionThatIsNotBool) {
  phase.add_map(Op::where, DType::float32, x, x, x);
  expect_fault("wrong dtype");
}

TEST_F(KernelIr, RejectsAHalfPrecisionAccumulator) {
  sum(load(DType::float16, 1));
  expect_fault("wrong dtype");
}

TEST_F(KernelIr, RejectsReadingAStore) {
  phase.add_map(Op::abs, DType::float32, store(x, element));
  expect_fault("not a value");
}

TEST_F(KernelIr, RejectsAnUnknownAxis) {
  phase.add({.code = Code::position, .dtype = DType::int64, .index = phase.space.variable(2)});
  expect_fault("unknown axis");
}

TEST_F(KernelIr, RejectsARaceOnOneElement) {
  store(x, row);
  expect_fault("several values");
}

TEST_F(KernelIr, RejectsReadingItsOwnOutput) {
  store(x, element, 0);
  expect_fault("same phase writes");
}

}  // namespace
}  // namespace brazen::jit
