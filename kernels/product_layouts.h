// What a matrix product or a convolution is, in terms that every device's kernels take. No extent
// is 0, and strides count elements.
//
// Half types accumulate in float32, and int8 and narrower in int32, which wraps. The bias has the
// accumulator's dtype and is added last. The result is dense and row-major, and has the
// accumulator's dtype or, rounded once, the operands' half type.
#pragma once

#include <array>
#include <cstdint>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/product_settings.h"
#include "core/shape.h"

namespace brazen {

enum class Encoding : std::uint8_t {
  plain,  // float16, bfloat16, float32, float64 or int8, at any strides, 0 and negative too
  // Dense int32 words of eight values along the depth, the first in the top nibble. The depth is a
  // multiple of 8.
  int4,
  // Dense uint32 words as (outer, bits, words): plane p holds bit p of each value, value k at bit
  // k % 32 of word k / 32. A plane is padded with zeros to a multiple of kPlaneBits.
  bit_planes,
};

inline constexpr std::int64_t kPlaneBits = 512;

// Its outer axis is the result's rows if it is on the left, and the result's columns on the right.
struct Factor {
  DType dtype;  // as stored
  Encoding encoding = Encoding::plain;
  int bits = 0;  // of bit_planes
  // These are set for a plain factor only.
  std::int64_t outer_stride = 0;
  std::int64_t depth_stride = 0;
  Shape batch_strides{};
};

// result[batch, row, column] = the sum over k of left[batch, row, k] * right[batch, column, k]
//
//   left        right
//   plain       plain        of one dtype; only these have a batch
//   plain int8  int4
//   bit_planes  bit_planes   unsigned values; if `is_unipolar`, a bit on the right is +1 or -1
//   plain float plain int8 or int4, dense as (columns, depth), with `group_size`: each value counts
//               as its product, in float32, with scales[column, k / group_size]. For one row, a
//               CPU may scale the sum over a few values instead
struct ProductLayout {
  Shape batch{};
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  Factor left;
  Factor right;
  DType result;
  std::int64_t group_size = 0;  // it divides the depth
  bool is_unipolar = false;
  bool allows_tf32 = false;
};

// Each pointer is to the element whose coordinates are all 0, and is aligned only to that.
struct ProductData {
  void* result;
  const void* left;
  const void* right;
  const void* bias = nullptr;  // for each column, or output channel
  const float* scales = nullptr;
  // The buffer that `right` is in, if it outlives the call. It can keep a packed form.
  const Buffer* right_owner = nullptr;
};

// output[n, o, p] = the sum over c in o's group and over t of
//     input[n, c, p * stride - padding + t * dilation] * weights[o, c within the group, t]
// where the input is 0 outside its extents. All three are dense and have one plain dtype.
struct ConvolutionLayout {
  using Kind = ConvolutionKind;
  using Extents = std::array<std::int64_t, 3>;  // 1-D and 2-D ones start with axes of extent 1

  Kind kind;  // the gradients are of floats
  DType dtype;
  DType result;
  bool has_channels_last;  // NDHWC and ODHWI, or else NCDHW and OIDHW
  std::int64_t batch;
  std::int64_t input_channels;  // of all groups, as is the next
  std::int64_t output_channels;
  std::int64_t groups;
  Extents input;
  Extents taps;
  Extents output;  // any; so it implies the padding after each axis
  Extents stride;
  Extents padding;  // before each axis
  Extents dilation;
  bool allows_tf32 = false;
};

}  // namespace brazen
