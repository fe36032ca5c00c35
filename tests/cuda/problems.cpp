#include "tests/cuda/problems.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "kernels/cuda/library_call.h"
#include "tests/cuda/emulator/elements.h"

namespace brazen::cuda {
namespace {

using Values = std::vector<double>;
using Kind = ConvolutionLayout::Kind;

constexpr std::int64_t kMargin = 16;
constexpr double kUntouched = 77;

Values random_integers(std::int64_t count, std::int64_t least, std::int64_t most, double unit = 1) {
  static std::mt19937_64 generator;
  Values values(count);
  for (double& value : values) value = std::uniform_int_distribution(least, most)(generator) * unit;
  return values;
}

Values random_values(DType dtype, std::int64_t count, bool is_left) {
  if (dtype == DType::int8) return random_integers(count, -128, 127);
  if (is_half(dtype)) return random_integers(count, -63, 63, 0.125);
  const std::int64_t most = !is_left ? 3 : dtype == DType::float32 ? 1 << 13 : 1LL << 36;
  return random_integers(count, -most, most, 0.125);
}

Values packed_int4(const Values& values) {
  Values words(values.size() / 8);
  for (std::size_t at = 0; at < values.size(); ++at) {
    words[at / 8] = 16 * words[at / 8] + (static_cast<int>(values[at]) & 15);
  }
  return words;
}

Values packed_planes(const Values& values, std::int64_t depth, int bits) {
  const std::int64_t length = (depth + kPlaneBits - 1) / kPlaneBits * kPlaneBits / 32;
  Values words(std::ssize(values) / depth * bits * length);
  for (std::int64_t at = 0; at < std::ssize(values); ++at) {
    const auto [line, k] = std::div(at, depth);
    for (int plane = 0; plane < bits; ++plane) {
      words[(line * bits + plane) * length + k / 32] +=
          (static_cast<unsigned>(values[at]) >> plane & 1) << k % 32;
    }
  }
  return words;
}

}  // namespace

void* Problem::upload(DType dtype, const Values& values, std::int64_t first) {
  const std::string bytes = emulator::encode(dtype, values);
  const std::int64_t size = item_size(dtype);
  const std::int64_t skipped = (variation_.offset + (-first & 15)) * size;
  buffers_.push_back(std::make_shared<Buffer>(gpu(kGpu).memory, skipped + bytes.size()));
  char* const start = static_cast<char*>(buffers_.back()->data()) + skipped;
  gpu(kGpu).staging.upload(start, bytes.data(), bytes.size());
  return start + first * size;
}

// What lies between the elements would spoil any sum that it entered.
Values Problem::add_plain(const ProductLayout& layout, bool is_left) {
  const Factor& factor = is_left ? layout.left : layout.right;
  std::vector<std::int64_t> offsets = {0};
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    for (const std::int64_t outer : std::exchange(offsets, {})) {
      for (std::int64_t at = 0; at < extent; ++at) offsets.push_back(outer + at * stride);
    }
  };
  for (int axis = 0; axis < layout.batch.rank(); ++axis) {
    add_axis(layout.batch[axis], factor.batch_strides[axis]);
  }
  add_axis(is_left ? layout.rows : layout.columns, factor.outer_stride);
  add_axis(layout.depth, factor.depth_stride);
  const auto [lowest, highest] = std::ranges::minmax(offsets);
  Values values = is_left && layout.group_size != 0
                      ? random_integers(std::ssize(offsets), -15, 15)
                      : random_values(factor.dtype, std::ssize(offsets), is_left);
  if (variation_.is_extreme) std::ranges::fill(values, -128);
  Values stored(highest - lowest + 1 + kMargin, is_float(factor.dtype) ? NAN : kUntouched);
  for (std::size_t at = 0; at < values.size(); ++at) stored[offsets[at] - lowest] = values[at];
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = stored[offsets[at] - lowest];
  (is_left ? data.left : data.right) = upload(factor.dtype, stored, -lowest);
  return values;
}

Values Problem::add_factor(const ProductLayout& layout, bool is_left) {
  const Factor& factor = is_left ? layout.left : layout.right;
  if (factor.encoding == Encoding::plain) return add_plain(layout, is_left);
  const std::int64_t count = (is_left ? layout.rows : layout.columns) * layout.depth;
  const bool is_int4 = factor.encoding == Encoding::int4;
  Values values = random_integers(count, is_int4 ? -8 : 0, is_int4 ? 7 : (1 << factor.bits) - 1);
  (is_left ? data.left : data.right) =
      upload(factor.dtype,
             is_int4 ? packed_int4(values) : packed_planes(values, layout.depth, factor.bits));
  if (layout.is_unipolar && !is_left) {
    for (double& value : values) value = 2 * value - ((1 << factor.bits) - 1);
  }
  return values;
}

void Problem::expect(DType dtype, Values sums, std::int64_t channels, std::int64_t stride) {
  if (variation_.has_bias) {
    const Values bias = random_integers(channels, -5000, 5000, is_float(dtype) ? 0.125 : 1);
    data.bias = upload(sum_dtype(dtype), bias);
    for (std::int64_t at = 0; at < std::ssize(sums); ++at) sums[at] += bias[at / stride % channels];
  }
  sums.insert(sums.begin(), kMargin, kUntouched);
  sums.insert(sums.end(), kMargin, kUntouched);
  result_ = dtype;
  expected_ = emulator::decode(dtype, emulator::encode(dtype, sums));
  data.result = upload(dtype, Values(sums.size(), kUntouched), kMargin);
}

Problem::Problem(const ProductLayout& layout, Variation variation) : variation_(variation) {
  const Values left = add_factor(layout, true);
  Values right = add_factor(layout, false);
  if (layout.group_size != 0) {
    const Values scales = random_integers(std::ssize(right) / layout.group_size, 1, 7, 0.25);
    data.scales = static_cast<float*>(upload(DType::float32, scales));
    for (std::size_t at = 0; at < right.size(); ++at) right[at] *= scales[at / layout.group_size];
  }
  Values sums;
  for (std::int64_t row = 0; row < layout.batch.element_count() * layout.rows; ++row) {
    for (std::int64_t column = 0; column < layout.columns; ++column) {
      const double* first = &left[row * layout.depth];
      const double* second = &right[(row / layout.rows * layout.columns + column) * layout.depth];
      double& sum = sums.emplace_back();
      for (std::int64_t k = 0; k < layout.depth; ++k) sum += first[k] * second[k];
    }
  }
  expect(layout.result, sums, layout.columns, 1);
}

Problem::Problem(const ConvolutionLayout& layout, Variation variation) : variation_(variation) {
  const auto volume = [](const auto& extents) { return extents[0] * extents[1] * extents[2]; };
  const std::int64_t group_inputs = layout.input_channels / layout.groups;
  const std::int64_t group_outputs = layout.output_channels / layout.groups;
  // Of the input, the weights and the output.
  const std::array outer = {layout.batch, layout.output_channels, layout.batch};
  const std::array channels = {layout.input_channels, group_inputs, layout.output_channels};
  const std::array volumes = {volume(layout.input), volume(layout.taps), volume(layout.output)};
  const int result = layout.kind == Kind::output ? 2 : layout.kind == Kind::weight_gradient;
  const int left = layout.kind == Kind::input_gradient ? 2 : 0;
  const int right = 3 - result - left;
  std::array<Values, 3> arrays;
  for (int which = 0; which < 3; ++which) {
    const std::int64_t count = outer[which] * channels[which] * volumes[which];
    arrays[which] =
        which == result ? Values(count) : random_values(layout.dtype, count, which == left);
  }
  const auto element = [&](int which, std::int64_t first, std::int64_t channel,
                           std::int64_t place) {
    const std::int64_t within = layout.has_channels_last ? place * channels[which] + channel
                                                         : channel * volumes[which] + place;
    return &arrays[which][first * channels[which] * volumes[which] + within];
  };
  for (std::int64_t pair = 0; pair < volumes[2] * volumes[1]; ++pair) {
    const auto [position, tap] = std::div(pair, volumes[1]);
    std::int64_t read = 0;
    bool is_inside = true;
    for (std::int64_t axis = 0, positions = volumes[2], taps = volumes[1]; axis < 3; ++axis) {
      positions /= layout.output[axis];
      taps /= layout.taps[axis];
      const std::int64_t at = position / positions % layout.output[axis] * layout.stride[axis] -
                              layout.padding[axis] +
                              tap / taps % layout.taps[axis] * layout.dilation[axis];
      is_inside = is_inside && at >= 0 && at < layout.input[axis];
      read = read * layout.input[axis] + at;
    }
    for (std::int64_t line = 0; is_inside && line < layout.batch * channels[2]; ++line) {
      const auto [image, output] = std::div(line, channels[2]);
      for (std::int64_t input = 0; input < group_inputs; ++input) {
        double* const terms[] = {
            element(0, image, output / group_outputs * group_inputs + input, read),
            element(1, output, input, tap), element(2, image, output, position)};
        *terms[result] += *terms[left] * *terms[right];
      }
    }
  }
  data.left = upload(layout.dtype, arrays[left]);
  data.right = upload(layout.dtype, arrays[right]);
  variation_.has_bias &= layout.kind != Kind::weight_gradient;
  expect(layout.result, arrays[result], channels[result],
         layout.has_channels_last ? 1 : volumes[result]);
}

testing::AssertionResult Problem::is_solved() const {
  const int size = item_size(result_);
  std::string bytes(expected_.size() * size, '\0');
  gpu(kGpu).staging.download(bytes.data(), static_cast<char*>(data.result) - kMargin * size,
                             bytes.size());
  const Values actual = emulator::decode(result_, bytes);
  const auto [found, wanted] = std::ranges::mismatch(actual, expected_);
  if (found == actual.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "element " << found - actual.begin() - kMargin << " is "
                                     << *found << " and should be " << *wanted;
}

ProductLayout dense(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  const Factor factor{.dtype = dtype, .outer_stride = depth, .depth_stride = 1};
  return {{}, rows, columns, depth, factor, factor, sum_dtype(dtype)};
}

ProductLayout with_strides(ProductLayout layout, const Shape& left, const Shape& right,
                           const Shape& batch) {
  for (const auto& [factor, strides] : {std::pair{&layout.left, left}, {&layout.right, right}}) {
    factor->outer_stride = strides[0];
    factor->depth_stride = strides[1];
    factor->batch_strides = Shape(std::span(strides.begin() + 2, strides.end()));
  }
  layout.batch = batch;
  return layout;
}

ConvolutionLayout ragged_convolution(Kind kind, DType dtype, bool has_channels_last) {
  return {.kind = kind,
          .dtype = dtype,
          .result = sum_dtype(dtype),
          .has_channels_last = has_channels_last,
          .batch = 2,
          .input_channels = 10,
          .output_channels = 18,
          .groups = 2,
          .input = {4, 9, 11},
          .taps = {2, 3, 4},
          .output = {3, 4, 5},
          .stride = {1, 3, 2},
          .padding = {1, 2, 3},
          .dilation = {2, 1, 2}};
}

}  // namespace brazen::cuda
