// From a graph to phases: keys, symbolic shapes, refused merges and the axes of the result.
#include <gtest/gtest.h>

#include <string>

#include "core/flags.h"
#include "jit/fuse/lower.h"
#include "jit/schedule/axes.h"
#include "tests/jit/graphs.h"

namespace brazen::jit {
namespace {

std::string key_of(const Array& root) { return std::string(WalkedGraph(root).key()); }

TEST(GraphKey, IgnoresExtentsScalarsStartsAndLargeSteps) {
  EXPECT_EQ(key_of(sum(input({3, 4}) * 2, 1)), key_of(sum(input({70, 900}) * 0.5, 1)));
  const Array x = input({40});
  EXPECT_EQ(key_of(slice(x, {3})), key_of(slice(x, {-1})));
  EXPECT_EQ(key_of(slice(x, {Slice{1, 30, 3}})), key_of(slice(x, {Slice{35, 2, -7}})));
}

TEST(GraphKey, TellsEveryOtherDifference) {
  const Array x = input({4, 4, 4});
  const Array y = input({4, 4, 4});
  const auto unfused_sum = [&] {
    const FlagScope scope({.no_fuse = true});
    return x + y;
  };
  const std::vector<Array> roots = {x + y,
                                    x + x,
                                    x - y,
                                    x + input({4, 1, 4}),
                                    x + input({4, 4}),
                                    unfused_sum(),
                                    astype(x, DType::int32),
                                    astype(x, DType::uint32),
                                    sum(x, 0),
                                    sum(x, 1),
                                    sum(x, 1, true),
                                    swapaxes(x, 0, 1),
                                    swapaxes(x, 0, 2),
                                    slice(x, {Slice{1}}),
                                    slice(x, {Slice{.step = 2}}),
                                    slice(x, {Slice{.step = -1}})};
  std::set<std::string> keys;
  for (const Array& root : roots) keys.insert(key_of(root));
  EXPECT_EQ(keys.size(), roots.size());
}

struct Fused {
  explicit Fused(const Array& root) : graph(root) {}

  // The extents of the axes that the only kernel is left with.
  std::multiset<std::int64_t> extents() const {
    EXPECT_EQ(fusion.groups.size(), 1U);
    const Phase phase = simplify_axes(lower(shapes, fusion).front().phase);
    verify(phase);
    std::multiset<std::int64_t> found;
    for (const int axis : members(phase.used_axes())) {
      found.insert(phase.space.axes[axis].extent.hint());
    }
    return found;
  }

  std::vector<Op> refused() const {
    std::vector<Op> ops;
    ops.reserve(fusion.refusals.size());
    for (const Refusal& refusal : fusion.refusals) ops.push_back(graph.op(refusal.node));
    return ops;
  }

  WalkedGraph graph;
  Sizes sizes;
  GraphShapes shapes{graph, sizes};
  Fusion fusion = fuse(shapes);
};

TEST(GraphShapes, ShareOnlyTheExtentsThatMustBeEqual) {
  const Fused fused(input({5, 5}) + input({5}));
  EXPECT_EQ(fused.shapes[1][0], fused.shapes[0][1]);
  EXPECT_NE(fused.shapes[1][0], fused.shapes[0][0]);
  EXPECT_EQ(fused.shapes[2], fused.shapes[0]);
}

TEST(GraphShapes, GroupAReshapeAsFinelyAsPossible) {
  const std::vector<ReshapeGroup> groups = reshape_groups({6, 1, 4, 5}, {2, 3, 1, 10, 2});
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(groups[0].operand_axes, (std::vector{0}));
  EXPECT_EQ(groups[0].result_axes, (std::vector{0, 1}));
  EXPECT_EQ(groups[1].operand_axes, (std::vector{2, 3}));
  EXPECT_EQ(groups[1].result_axes, (std::vector{3, 4}));
}

TEST(Fusion, HoistsAReductionOnlyWhereOneLoopOrderServes) {
  const Array x = input({50, 60});
  EXPECT_TRUE(Fused(x - sum(x, 0)).refused().empty());
  EXPECT_TRUE(Fused(x - max(x, 1, true)).refused().empty());
  EXPECT_EQ(Fused(x - sum(x, 0) - max(x, 1, true)).refused(), std::vector{Op::sum});
}

TEST(Fusion, StoresACostlyValueOnlyIfItWouldBeComputedAgain) {
  const Array x = input({50, 60});
  EXPECT_TRUE(Fused(x + exp(input({50, 1}))).refused().empty());
  EXPECT_EQ(Fused(x + exp(input({60}))).refused(), std::vector{Op::exp});
  EXPECT_TRUE(Fused(x + abs(input({60}))).refused().empty());
}

TEST(Fusion, CutsALongSumOnlyAtItsTrunk) {
  const Array x = input({50});
  Array total = x;
  for (int term = 0; term < 100; ++term) total = sqrt(x + term) + total;
  const std::vector<Op> refused = Fused(total).refused();
  EXPECT_EQ(refused, (std::vector{Op::add, Op::add}));
}

using Extents = std::multiset<std::int64_t>;

TEST(Axes, MergeWhereEveryAddressAllows) {
  const Array x = input({3, 5, 7});
  EXPECT_EQ(Fused(x * 2).extents(), (Extents{105}));
  EXPECT_EQ(Fused(x + input({7})).extents(), (Extents{15, 7}));
  EXPECT_EQ(Fused(x + input({5, 1})).extents(), (Extents{3, 5, 7}));
  EXPECT_EQ(Fused(moveaxis(x, 2, 0)).extents(), (Extents{15, 7}));
}

TEST(Axes, SplitToRemoveADivision) {
  EXPECT_EQ(Fused(-reshape(transpose(input({5, 7})), {35})).extents(), (Extents{5, 7}));
}

TEST(Axes, KeepAReducedAxisWhole) {
  const Array x = input({50, 7});
  EXPECT_EQ(Fused(sum(x)).extents(), (Extents{50, 7}));
  EXPECT_EQ(Fused(sum(reshape(transpose(x), {350}))).extents(), (Extents{350}));
}

}  // namespace
}  // namespace brazen::jit
