#include "jit/products/call.h"

#include "core/product_settings.h"
#include "jit/products/cuda.h"

namespace brazen::jit {
namespace {

const Node& operand(const Node& node, int slot) { return *node.operands()[slot]; }

// `words` has the offset and then the strides.
Factor strided_factor(DType dtype, std::span<const std::int64_t> words, bool is_left) {
  const std::int64_t second_last = words.end()[-2];
  const std::int64_t last = words.back();
  return {.dtype = dtype,
          .outer_stride = is_left ? second_last : last,
          .depth_stride = is_left ? last : second_last,
          .batch_strides = Shape(words.subspan(1, words.size() - 3))};
}

ProductLayout of_matmul(const Node& node, std::span<const std::int64_t> words, ProductData& data) {
  const int rank = node.shape.rank();
  const DType dtype = operand(node, 0).dtype;
  const auto left = words.last(2 * (rank + 1UZ)).first(rank + 1);
  const auto right = words.last(rank + 1);
  data.left = static_cast<const char*>(data.left) + left[0] * item_size(dtype);
  data.right = static_cast<const char*>(data.right) + right[0] * item_size(dtype);
  return {.batch = Shape(std::span(node.shape.begin(), rank - 2)),
          .rows = node.shape[rank - 2],
          .columns = node.shape[rank - 1],
          .depth = operand(node, 0).shape[rank - 1],
          .left = strided_factor(dtype, left, /*is_left=*/true),
          .right = strided_factor(dtype, right, /*is_left=*/false),
          .result = node.dtype,
          .allows_tf32 = node.attributes.start != 0};
}

ProductLayout of_packed_matmul(const Node& node) {
  const auto packing = static_cast<Packing>(node.attributes.axis);
  const std::int64_t depth = node.attributes.step;
  const auto factor = [&](const Node& array) -> Factor {
    if (array.dtype == DType::int32) return {.dtype = array.dtype, .encoding = Encoding::int4};
    if (array.dtype != DType::uint32)
      return {.dtype = array.dtype, .outer_stride = depth, .depth_stride = 1};
    return {.dtype = array.dtype,
            .encoding = Encoding::bit_planes,
            .bits = static_cast<int>(array.shape[1])};
  };
  return {.rows = node.shape[0],
          .columns = node.shape[1],
          .depth = depth,
          .left = factor(operand(node, 0)),
          .right = factor(operand(node, 1)),
          .result = node.dtype,
          .group_size = packing == Packing::scaled ? depth / operand(node, 2).shape[1] : 0,
          .is_unipolar = packing == Packing::unipolar_bits};
}

ConvolutionLayout of_convolution(const Node& node) {
  const auto settings = ConvolutionSettings::of(node.attributes);
  const Shape& left = operand(node, 0).shape;
  const Shape& right = operand(node, 1).shape;
  const bool gives_input = settings.kind == ConvolutionKind::input_gradient;
  const bool gives_weights = settings.kind == ConvolutionKind::weight_gradient;
  const Shape& input = gives_input ? node.shape : left;
  const Shape& weights = gives_weights ? node.shape : right;
  const Shape& output = gives_input ? left : gives_weights ? right : node.shape;
  const int rank = input.rank();
  const auto spatial = [&](const Shape& shape) {
    ConvolutionLayout::Extents extents = {1, 1, 1};
    std::copy_n(shape.begin() + (settings.has_channels_last ? 1 : 2), rank - 2,
                extents.end() - (rank - 2));
    return extents;
  };
  const int channels = settings.has_channels_last ? rank - 1 : 1;
  return {.kind = settings.kind,
          .dtype = operand(node, 0).dtype,
          .result = node.dtype,
          .has_channels_last = settings.has_channels_last,
          .batch = input[0],
          .input_channels = input[channels],
          .output_channels = output[channels],
          .groups = settings.groups,
          .input = spatial(input),
          .taps = spatial(weights),
          .output = spatial(output),
          .stride = settings.stride,
          .padding = settings.padding,
          .dilation = settings.dilation,
          .allows_tf32 = settings.allows_tf32};
}

}  // namespace

ProductCall::ProductCall(const Node& node, std::span<const std::int64_t> words,
                         const Buffer* right_owner)
    : node_(node) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a launch's words are untyped.
  const auto address = [&](std::size_t word) { return reinterpret_cast<void*>(words[word]); };
  data_ = {.result = address(kResultWord),
           .left = address(kLeftWord),
           .right = address(kRightWord),
           .right_owner = right_owner};
  std::size_t next = kRightWord + 1;
  if (node.op == Op::packed_matmul &&
      static_cast<Packing>(node.attributes.axis) == Packing::scaled) {
    data_.scales = static_cast<const float*>(address(next++));
  }
  if (next <= node.operand_count) data_.bias = address(next);
  if (node.op == Op::convolution) {
    layout_ = of_convolution(node);
  } else {
    layout_ = node.op == Op::matmul ? of_matmul(node, words, data_) : of_packed_matmul(node);
  }
}

void ProductCall::run() const {
  const DeviceId device = node_.device;
  const cuda::Origin origin{name(node_.op), node_.site};
  if (const auto* product = std::get_if<ProductLayout>(&layout_)) {
    device.is_cuda() ? multiply_on_gpu(*product, data_, device, origin)
                     : cpu::multiply(*product, data_);
  } else {
    const auto& convolution = std::get<ConvolutionLayout>(layout_);
    device.is_cuda() ? convolve_on_gpu(convolution, data_, device, origin)
                     : cpu::convolve(convolution, data_);
  }
}

std::int64_t ProductCall::right_bytes() const {
  const Node& right = operand(node_, 1);
  const auto* product = std::get_if<ProductLayout>(&layout_);
  const std::int64_t batch = product != nullptr ? product->batch.element_count() : 1;
  return right.shape.element_count() / batch * item_size(right.dtype);
}

std::unique_ptr<cpu::RowSource> ProductCall::rows() const {
  return std::visit([&](const auto& layout) { return cpu::rows_of(layout, data_); }, layout_);
}

}  // namespace brazen::jit
