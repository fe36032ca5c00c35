// Internal: checks the arguments of a convolution, and gives the shape of its result.
#pragma once

#include "core/product_settings.h"
#include "ops/convolution.h"

namespace brazen {

struct Convolution {
  // `x` has its batch axis. Throws ValueError.
  Convolution(const Shape& x, const Shape& weights, const nn::ConvOptions& options,
              bool is_transposed);

  int channel_axis() const { return settings.has_channels_last ? result.rank() - 1 : 1; }
  int spatial_rank() const { return result.rank() - 2; }
  // For a spatial axis, counted from 0: its place among an array's axes, and in the settings.
  int axis_of(int spatial) const { return spatial + (settings.has_channels_last ? 1 : 2); }
  int setting_of(int spatial) const { return spatial + 3 - spatial_rank(); }

  ConvolutionSettings settings;
  Shape result;
};

}  // namespace brazen
