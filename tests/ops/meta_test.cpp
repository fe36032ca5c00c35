#include <gmock/gmock.h>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Meta, ConvolvesInOneKernelWithAGradient) {
  const Array x = asarray({1.0F, 2.0F, 3.0F, 4.0F});
  const Array weight = asarray({1.0F, 10.0F, 100.0F});
  const Array y = sum(reindex(x, {2, 3}, {{"i0 * 2 + i1 - 1"}}) * broadcast(weight, {2, 3}, 0), 1);
  EXPECT_EQ(explain(y).kernels.size(), 1);
  EXPECT_THAT(to_vector<float>(y), ElementsAre(210, 432));
  EXPECT_THAT(to_vector<float>(grad(y, x)), ElementsAre(10, 101, 10, 100));
}

TEST(Meta, ReducesAtTheIndicesInAnExtra) {
  const Reindexing segments = {.indexes = {"@e0(i0)"},
                               .overflow_conditions = {"i0 == 4"},
                               .extras = {asarray({1, 0, 1, 7, 0})}};
  const Array y = asarray({2, 3, 4, 5, 6});
  EXPECT_THAT(to_vector<int>(reindex_reduce(y, Combine::add, {3}, segments)), ElementsAre(3, 6, 0));
  EXPECT_THAT(to_vector<int>(reindex_reduce(y, Combine::multiply, {3}, segments)),
              ElementsAre(3, 8, 1));
  EXPECT_THAT(to_vector<int>(reindex(y, {5}, segments, -1)), ElementsAre(3, 2, 3, -1, -1));
}

TEST(Meta, GivesCoordinatesAndTransposes) {
  EXPECT_THAT(to_vector<int>(fuse_transpose(index({2, 3}, 1))), ElementsAre(0, 0, 1, 1, 2, 2));
}

TEST(Meta, NamesWhereAnExpressionIsWrong) {
  EXPECT_THAT([] { reindex(zeros({2}), {2}, {{"i0 + j"}}); },
              ThrowsMessage<ValueError>(HasSubstr("reindex: at column 6 of index 0")));
}

}  // namespace
}  // namespace brazen
