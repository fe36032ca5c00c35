// The extents and strides of a convolution's three arrays.
#pragma once

#include <cstdint>

#include "kernels/product_layouts.h"

namespace brazen::cuda {

constexpr std::int64_t volume(const ConvolutionLayout::Extents& extents) {
  return extents[0] * extents[1] * extents[2];
}

struct Tensor {
  std::int64_t outer;  // the images, or the weights' output channels
  std::int64_t channels;
  ConvolutionLayout::Extents extents;
  std::int64_t outer_stride;
  std::int64_t channel_stride;
  ConvolutionLayout::Extents strides;

  std::int64_t count() const { return outer * outer_stride; }
};

struct Tensors {
  Tensor input;
  Tensor weights;
  Tensor output;

  const Tensor& result(ConvolutionLayout::Kind kind) const {
    using enum ConvolutionLayout::Kind;
    return kind == input_gradient ? input : kind == weight_gradient ? weights : this->output;
  }
};

inline Tensors tensors_of(const ConvolutionLayout& layout) {
  const auto dense = [&](std::int64_t outer, std::int64_t channels,
                         const ConvolutionLayout::Extents& extents) {
    const std::int64_t unit = layout.has_channels_last ? channels : 1;
    return Tensor{outer,
                  channels,
                  extents,
                  channels * volume(extents),
                  layout.has_channels_last ? 1 : volume(extents),
                  {extents[1] * extents[2] * unit, extents[2] * unit, unit}};
  };
  return {dense(layout.batch, layout.input_channels, layout.input),
          dense(layout.output_channels, layout.input_channels / layout.groups, layout.taps),
          dense(layout.batch, layout.output_channels, layout.output)};
}

}  // namespace brazen::cuda
