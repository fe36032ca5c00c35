#include <fmt/format.h>

#include <cstring>

#include "kernels/cpu/allocator.h"
#include "tests/kernels/product_support.h"

namespace brazen::cpu {
namespace {

std::vector<double> unpacked_int4(const Values& words) {
  std::vector<double> values;
  for (const double word : words.all()) {
    for (int shift = 28; shift >= 0; shift -= 4) {
      const int nibble = static_cast<std::int32_t>(word) >> shift & 15;
      values.push_back(nibble < 8 ? nibble : nibble - 16);
    }
  }
  return values;
}

// `left_values` and `right_values` are what the factors stand for.
void check(const ProductLayout& layout, const Values& left, const Values& right,
           const std::vector<double>& left_values, const std::vector<double>& right_values,
           const float* scales = nullptr) {
  SCOPED_TRACE(fmt::format("{} x {} x {}, groups of {}", layout.rows, layout.columns, layout.depth,
                           layout.group_size));
  const Values bias = Values::random(accumulator_of(layout.left.dtype), layout.columns);
  std::vector<Expected> expected;
  for (int64_t row = 0; row < layout.rows; ++row) {
    for (int64_t column = 0; column < layout.columns; ++column) {
      expected.push_back(dot(&left_values[row * layout.depth], &right_values[column * layout.depth],
                             layout.depth, bias[column]));
    }
  }
  const Buffer owner(device(), 16 * right.bytes());
  std::memcpy(owner.data(), right.data(), right.bytes());
  with_each_instruction_set([&] {
    const Values result(layout.result, layout.rows * layout.columns);
    multiply(layout, {result.data(), left.data(), right.data(), bias.data(), scales});
    ASSERT_TRUE(matches(result, expected));
    for (int use = 0; use < 2; ++use) {
      const auto source =
          rows_of(layout, {nullptr, nullptr, owner.data(), bias.data(), scales, &owner});
      EXPECT_TRUE(has_same_rows(*source, layout.rows, left.data(), result));
    }
  });
}

ProductLayout weights_layout(DType left, bool is_int4, int64_t rows, int64_t depth) {
  return {.rows = rows,
          .columns = random_between(1, depth < 100 ? 300 : 70),
          .depth = depth,
          .left = {.dtype = left, .outer_stride = depth, .depth_stride = 1},
          .right = is_int4 ? Factor{DType::int32, Encoding::int4} : Factor{DType::int8},
          .result = accumulator_of(left)};
}

TEST(QuantisedProduct, Int4) {
  for (const int64_t rows : {1, 2, 3, 4, 7, 9, 40}) {
    for (const int64_t depth : {8, 72, 1048}) {
      const ProductLayout layout = weights_layout(DType::int8, true, rows, depth);
      const Values left = Values::random(DType::int8, rows * depth);
      const Values right = Values::random(DType::int32, layout.columns * depth / 8);
      check(layout, left, right, left.all(), unpacked_int4(right));
    }
  }
}

void check_scaled(const ProductLayout& layout) {
  const bool is_int4 = layout.right.encoding == Encoding::int4;
  const int64_t count = layout.columns * layout.depth;
  const Values left = Values::random(layout.left.dtype, layout.rows * layout.depth);
  const Values right = Values::random(layout.right.dtype, is_int4 ? count / 8 : count);
  const Values scales = Values::random(DType::float32, count / layout.group_size);
  std::vector<double> weights = is_int4 ? unpacked_int4(right) : right.all();
  for (int64_t index = 0; index < count; ++index) {
    weights[index] = static_cast<float>(weights[index] * scales[index / layout.group_size]);
  }
  check(layout, left, right, left.all(), weights, static_cast<const float*>(scales.data()));
}

TEST(QuantisedProduct, ScaledWeights) {
  for (const DType dtype : {DType::float16, DType::bfloat16, DType::float32, DType::float64}) {
    for (const bool is_int4 : {false, true}) {
      for (const int64_t group_size : {1, 3, 4, 8, 24, 200, 600}) {
        ProductLayout layout = weights_layout(dtype, is_int4, random_between(1, 14), 600);
        layout.group_size = group_size;
        if (dtype == DType::bfloat16) layout.result = dtype;
        check_scaled(layout);
      }
    }
  }
}

// Groups that share a vector, fill some or span blocks, with and without a ragged end.
TEST(QuantisedProduct, OneRowOfScaledWeights) {
  for (const bool is_int4 : {false, true}) {
    for (const int64_t group_size : {8, 16, 32, 64, 128, 384, 1000}) {
      for (const int64_t groups : {1, 35, 64}) {
        ProductLayout layout = weights_layout(DType::float32, is_int4, 1, group_size * groups);
        layout.columns = random_between(1, 9);
        layout.group_size = group_size;
        check_scaled(layout);
      }
    }
  }
}

struct Planes {
  Planes(int64_t outer, int64_t depth, int bits, bool is_full)
      : words(DType::uint32,
              outer * bits * ((depth + kPlaneBits - 1) / kPlaneBits * kPlaneBits / 32)) {
    std::memset(words.data(), 0, words.bytes());
    const int64_t plane_words = words.count() / outer / bits;
    for (int64_t index = 0; index < outer * depth; ++index) {
      const int64_t value = is_full ? (1 << bits) - 1 : random_between(0, (1 << bits) - 1);
      values.push_back(value);
      for (int bit = 0; bit < bits; ++bit) {
        void* word = words.data((index / depth * bits + bit) * plane_words + index % depth / 32);
        *static_cast<std::uint32_t*>(word) |= (value >> bit & 1) << (index % depth % 32);
      }
    }
  }

  Values words;
  std::vector<double> values;
};

void check_planes(int64_t rows, int64_t columns, int64_t depth, int left_bits, int right_bits,
                  bool is_full) {
  const Planes left(rows, depth, left_bits, is_full);
  Planes right(columns, depth, right_bits, is_full);
  ProductLayout layout{.rows = rows,
                       .columns = columns,
                       .depth = depth,
                       .left = {DType::uint32, Encoding::bit_planes, left_bits},
                       .right = {DType::uint32, Encoding::bit_planes, right_bits},
                       .result = DType::int32};
  check(layout, left.words, right.words, left.values, right.values);
  layout.is_unipolar = true;
  for (double& value : right.values) value = 2 * value - ((1 << right_bits) - 1);
  check(layout, left.words, right.words, left.values, right.values);
}

TEST(QuantisedProduct, BitPlanes) {
  for (const int left_bits : {1, 2, 8}) {
    for (const int right_bits : {1, 3, 8}) {
      check_planes(random_between(1, 5), random_between(1, 11), random_between(1, 1100), left_bits,
                   right_bits, false);
    }
  }
  check_planes(9, 301, 513, 2, 4, false);
}

TEST(QuantisedProduct, BitCountsDoNotOverflowTheirLanes) { check_planes(1, 5, 40'000, 1, 1, true); }

}  // namespace
}  // namespace brazen::cpu
