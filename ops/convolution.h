// Convolutions as neural networks mean them: the kernel is not flipped.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen::nn {

enum class Layout : std::uint8_t {
  channels_first,  // NCHW, with weights OIHW
  channels_last,   // NHWC, with weights OHWI
};

// A Shape here has one number for all spatial axes, or one for each.
struct ConvOptions {
  Shape stride = {1};
  Shape padding = {0};  // zeros at both ends
  Shape dilation = {1};
  std::int64_t groups = 1;
  Layout layout = Layout::channels_first;
  std::optional<DType> out_dtype{};  // what the accumulator is cast to
  // In place of `padding`: as much as gives ceil(extent / stride) outputs, any odd one at the end.
  bool pads_to_same = false;
  Shape output_padding = {0};  // of conv_transpose
};

// Over the 1, 2 or 3 spatial axes that the weights have. `x` may lack its batch axis. Half types
// accumulate in float32, and narrow integers give int32.
Array conv(const Operand& x, const Operand& weight, const std::optional<Array>& bias = {},
           const ConvOptions& options = {});

// The gradient of conv with respect to its input, so the weights' first axis has x's channels.
Array conv_transpose(const Operand& x, const Operand& weight, const std::optional<Array>& bias = {},
                     const ConvOptions& options = {});

}  // namespace brazen::nn
