// Ops that change the spatial extents of (samples, channels, ...), as PyTorch's do.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ops/borders.h"
#include "ops/operand.h"

namespace brazen::nn {

enum class Interpolation : std::uint8_t { nearest, nearest_exact, linear, cubic, area };

// One of `size` and `scale` is given, with one number for all spatial axes or one for each.
struct InterpolateOptions {
  Shape size{};
  std::vector<double> scale{};
  Interpolation mode = Interpolation::nearest;
  bool align_corners = false;    // for linear and cubic: the centres of the end elements coincide
  bool recompute_scale = false;  // whether `scale` only decides the size
};

// The nearest modes keep any dtype, and the others give floats.
Array interpolate(const Operand& x, const InterpolateOptions& options);

// `widths` has the last axis's before and after, then those of the axis before it, and so on. A
// negative one crops. Without a border it fills with `value`.
Array pad_last_axes(const Operand& x, const Shape& widths, std::optional<Border> border = {},
                    const Operand& value = 0);

// From (..., C * factor * factor, H, W) to (..., C, H * factor, W * factor), and back.
Array pixel_shuffle(const Operand& x, std::int64_t factor);
Array pixel_unshuffle(const Operand& x, std::int64_t factor);

}  // namespace brazen::nn
