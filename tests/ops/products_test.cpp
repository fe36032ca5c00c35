#include <gmock/gmock.h>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Products, AgreeInEverySpelling) {
  const Array a = astype(reshape(arange(20 * 30), {20, 30}) % 7, DType::float32);
  const Array b = astype(reshape(arange(40 * 30), {40, 30}) % 5, DType::float32);
  const std::vector<float> expected = to_vector<float>(sum(expand_dims(a, 1) * b, -1));
  EXPECT_EQ(to_vector<float>(matmul(a, b, {.transpose_b = true})), expected);
  EXPECT_EQ(to_vector<float>(nn::linear(a, b)), expected);
  EXPECT_EQ(to_vector<float>(tensordot(a, b, 1, 1)), expected);
  EXPECT_EQ(to_vector<float>(einsum("ik,jk", {a, b})), expected);
}

TEST(Products, ConvolveAndGiveTheGradientOfTheWeights) {
  const Array x = asarray({1.0F, 2.0F, 3.0F, 4.0F}, {1, 1, 4});
  const Array weight = asarray({1.0F, 10.0F}, {1, 1, 2});
  const Array y = nn::conv(x, weight, asarray({0.5F}), {.stride = {2}, .padding = {1}});
  EXPECT_THAT(to_vector<float>(y), ElementsAre(10.5, 32.5, 4.5));
  EXPECT_THAT(to_vector<float>(grad(y, weight)), ElementsAre(6, 4));
}

TEST(Products, TakePackedOperands) {
  const Array threes = full({2, 20}, 3, DType::int8);
  const Array nibbles = quant::pack_int4(-threes);
  EXPECT_THAT(to_vector<int>(quant::dense_int4(threes, nibbles)), Each(-180));
  const quant::BitPlanes planes = quant::pack_bits(threes, 2);
  EXPECT_THAT(to_vector<int>(quant::bitserial_dense(planes, planes)), Each(180));
  const quant::Weights weights = quant::quantize(full({2, 20}, 127.0));
  EXPECT_THAT(to_vector<float>(quant::linear(ones({20}), weights)), Each(2540));
}

}  // namespace
}  // namespace brazen
