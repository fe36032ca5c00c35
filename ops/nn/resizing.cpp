#include "ops/nn/resizing.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/nn/floats.h"
#include "ops/nn/pooling.h"
#include "ops/nn/taps.h"
#include "ops/placing.h"
#include "ops/repeating.h"
#include "ops/views.h"

namespace brazen::nn {
namespace {

constexpr std::int64_t kLargestExtent = std::numeric_limits<std::int32_t>::max();

struct Resizing {
  std::int64_t from;
  std::int64_t to;
  double step;  // in the source, between neighbours of the result
};

Resizing resizing_of(const Shape& shape, int axis, const InterpolateOptions& options) {
  const auto from = static_cast<double>(shape[axis]);
  const bool has_size = options.scale.empty();
  const std::int64_t given = has_size ? options.size.rank() : std::ssize(options.scale);
  if (given != 1 && given != shape.rank() - 2) {
    fail<ValueError>("shape {} needs one size or scale factor or {}, got {}", to_string(shape),
                     shape.rank() - 2, given);
  }
  const int which = given == 1 ? 0 : axis - 2;
  const double to =
      has_size ? static_cast<double>(options.size[which]) : std::floor(from * options.scale[which]);
  if (!(from >= 1 && to >= 1 && to <= kLargestExtent)) {
    fail<ValueError>("axis {} of shape {} cannot be resized to {}", axis, to_string(shape), to);
  }
  double step = has_size || options.recompute_scale ? from / to : 1 / options.scale[which];
  if (options.align_corners) step = to > 1 ? (from - 1) / (to - 1) : 0;
  return {shape[axis], static_cast<std::int64_t>(to), step};
}

// In float32, whose rounding decides PyTorch's choice where two elements are as near.
Array nearest(const Array& x, int axis, const Resizing& resizing, float offset) {
  const auto [from, to, step] = resizing;
  const std::int64_t copies = to / from;
  bool only_repeats = to % from == 0;
  Taps taps(from, to);
  for (std::int64_t result = 0; result < to; ++result) {
    const float place = (static_cast<float>(result) + offset) * static_cast<float>(step);
    const std::int64_t source = std::min(static_cast<std::int64_t>(place), from - 1);
    taps.add(result, source, 1);
    only_repeats = only_repeats && source == result / copies;
  }
  return only_repeats ? repeat(x, copies, axis) : taps.apply(x, axis);
}

// Keys's cubic convolution.
double cubic_weight(double distance) {
  constexpr double kSlope = -0.75;
  return distance <= 1 ? ((kSlope + 2) * distance - (kSlope + 3)) * distance * distance + 1
                       : (((distance - 5) * distance + 8) * distance - 4) * kSlope;
}

Array blended(const Array& x, int axis, const Resizing& resizing,
              const InterpolateOptions& options) {
  const auto [from, to, step] = resizing;
  const bool is_cubic = options.mode == Interpolation::cubic;
  if (from == to && (step == 1 || !is_cubic)) return x;
  const int reach = is_cubic ? 2 : 1;
  const double centre = options.align_corners ? 0 : 0.5;
  Taps taps(from, to);
  for (std::int64_t result = 0; result < to; ++result) {
    const double place = (static_cast<double>(result) + centre) * step - centre;
    const auto below = static_cast<std::int64_t>(std::floor(place));
    for (std::int64_t source = below + 1 - reach; source <= below + reach; ++source) {
      const double distance = std::abs(place - static_cast<double>(source));
      taps.add(result, std::clamp<std::int64_t>(source, 0, from - 1),
               is_cubic ? cubic_weight(distance) : 1 - distance);
    }
  }
  return taps.apply(x, axis);
}

// Reshapes the last three axes to `parts`, permutes those, and reshapes them to `result`.
Array rearranged(const Operand& x, const Shape& parts, const Shape& order, const Shape& result) {
  const Shape outer(std::span(x.shape().begin(), x.ndim() - 3));
  Shape split = {outer.element_count()};
  for (const std::int64_t extent : parts) split.push_back(extent);
  Shape shape = outer;
  for (const std::int64_t extent : result) shape.push_back(extent);
  return Array(reshape(permute_dims(reshape(x, split), Axes(order)), shape).share_node());
}

std::array<std::int64_t, 3> image_extents(const Operand& x, std::int64_t factor) {
  if (x.ndim() < 3) fail<ValueError>("needs at least 3 axes, got shape {}", to_string(x.shape()));
  if (factor < 1 || factor > kLargestExtent) fail<ValueError>("the factor cannot be {}", factor);
  const std::int64_t* const end = x.shape().end();
  return {end[-3], end[-2], end[-1]};
}

}  // namespace

Array interpolate(const Operand& x, const InterpolateOptions& options) {
  const Recording recording("interpolate", x.site());
  if (x.ndim() < 3 || x.ndim() > 5) {
    fail<ValueError>("the input must have 3, 4 or 5 axes, got shape {}", to_string(x.shape()));
  }
  if ((options.size.rank() == 0) == options.scale.empty()) {
    fail<ValueError>("needs either a size or a scale factor");
  }
  const Interpolation mode = options.mode;
  const bool blends = mode == Interpolation::linear || mode == Interpolation::cubic;
  if (options.align_corners && !blends) {
    fail<ValueError>("align_corners is only for the linear and cubic modes");
  }
  if (mode == Interpolation::area) {
    Shape size;
    for (int axis = 2; axis < x.ndim(); ++axis) {
      size.push_back(resizing_of(x.shape(), axis, options).to);
    }
    return recording.finish(adaptive_avg_pool(x, size));
  }
  Array result = blends ? widened(x) : Array(x.node());
  for (int axis = x.ndim() - 1; axis >= 2; --axis) {
    const Resizing resizing = resizing_of(x.shape(), axis, options);
    result = blends ? blended(result, axis, resizing, options)
                    : nearest(result, axis, resizing, mode == Interpolation::nearest ? 0 : 0.5F);
  }
  return recording.finish(blends ? narrowed(result, x) : result);
}

Array pad_last_axes(const Operand& x, const Shape& widths, std::optional<Border> border,
                    const Operand& value) {
  const Recording recording("pad", x.site());
  if (widths.rank() % 2 != 0 || widths.rank() > 2 * x.ndim()) {
    fail<ValueError>("shape {} takes up to {} pairs of widths, got {}", to_string(x.shape()),
                     x.ndim(), to_string(widths));
  }
  // A reflection may show what is cropped, but what wraps round is what is left.
  const bool crops_first = border == Border::wrap;
  Array result(x.node());
  for (int pair = 0; pair < widths.rank() / 2; ++pair) {
    const int axis = x.ndim() - 1 - pair;
    const std::int64_t extent = x.shape()[axis];
    const std::int64_t before = widths[2 * pair];
    const std::int64_t after = widths[2 * pair + 1];
    if (before < -extent || after < -extent ||
        std::min<std::int64_t>(before, 0) + std::min<std::int64_t>(after, 0) < -extent) {
      fail<ValueError>("widths {} and {} crop more than axis {} of shape {} has", before, after,
                       axis, to_string(x.shape()));
    }
    const auto crop = [&] {
      const std::int64_t first = std::max<std::int64_t>(-before, 0);
      const std::int64_t end = result.shape()[axis] + std::min<std::int64_t>(after, 0);
      result = part(result, axis, first, end - first);
    };
    std::vector<Padding> added(x.ndim());
    added[axis] = {std::max<std::int64_t>(before, 0), std::max<std::int64_t>(after, 0)};
    if (crops_first) crop();
    result = border ? pad(result, added, *border) : pad(result, added, value);
    if (!crops_first) crop();
  }
  return recording.finish(result);
}

Array pixel_shuffle(const Operand& x, std::int64_t factor) {
  const Recording recording("pixel_shuffle", x.site());
  const auto [channels, height, width] = image_extents(x, factor);
  const std::int64_t kept = channels / (factor * factor);
  if (kept * factor * factor != channels) {
    fail<ValueError>("{} channels are no multiple of the square of {}", channels, factor);
  }
  return recording.finish(rearranged(x, {kept, factor, factor, height, width}, {0, 1, 4, 2, 5, 3},
                                     {kept, height * factor, width * factor}));
}

Array pixel_unshuffle(const Operand& x, std::int64_t factor) {
  const Recording recording("pixel_unshuffle", x.site());
  const auto [channels, height, width] = image_extents(x, factor);
  if (height % factor != 0 || width % factor != 0) {
    fail<ValueError>("height {} and width {} must be multiples of {}", height, width, factor);
  }
  return recording.finish(
      rearranged(x, {channels, height / factor, factor, width / factor, factor}, {0, 1, 3, 5, 2, 4},
                 {channels * factor * factor, height / factor, width / factor}));
}

}  // namespace brazen::nn
