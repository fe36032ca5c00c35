// What the nodes of products keep in their attributes.
#pragma once

#include <array>
#include <cstdint>

#include "core/node.h"

namespace brazen {

// Which of the three arrays of a convolution is the result, and which are the left and the right.
enum class ConvolutionKind : std::uint8_t {
  output,           // input, weights
  input_gradient,   // output, weights; this is also the transposed convolution
  weight_gradient,  // input, output
};

struct ConvolutionSettings {
  using Extents = std::array<std::int64_t, 3>;     // 1-D and 2-D ones use the last
  static constexpr std::int64_t kLimit = 1 << 21;  // every number here is below it

  ConvolutionKind kind = ConvolutionKind::output;
  bool has_channels_last = false;
  bool allows_tf32 = false;
  std::int64_t groups = 1;
  Extents stride = {1, 1, 1};
  Extents padding = {0, 0, 0};  // before each axis
  Extents dilation = {1, 1, 1};

  static ConvolutionSettings of(const Attributes& attributes);
  Attributes attributes() const;
};

// In Attributes::axis of a packed_matmul. See kernels/product_layouts.h for the formats.
enum class Packing : std::uint8_t {
  int4,           // int8 on the left
  scaled,         // floats on the left, int8 or int4 on the right, and a third operand of scales
  bit_planes,     // on both sides
  unipolar_bits,  // the same, but a bit on the right is +1 or -1
};

}  // namespace brazen
