#include "ops/convolution_shapes.h"

#include <algorithm>
#include <string_view>

#include "ops/recording.h"

namespace brazen {
namespace {

constexpr std::int64_t kLimit = ConvolutionSettings::kLimit;
// So that nothing below overflows.
constexpr std::int64_t kLongestAxis = std::int64_t{1} << 40;

std::int64_t checked(std::string_view what, std::int64_t value, std::int64_t least) {
  if (value < least || value >= kLimit) {
    fail<ValueError>("{} must be from {} to {}, got {}", what, least, kLimit - 1, value);
  }
  return value;
}

std::int64_t along(int spatial, int rank, std::string_view what, const Shape& given,
                   std::int64_t least) {
  if (given.rank() != 1 && given.rank() != rank) {
    fail<ValueError>("{} must be one number or {}, got {}", what, rank, to_string(given));
  }
  return checked(what, given[given.rank() == 1 ? 0 : spatial], least);
}

std::int64_t result_channels(std::int64_t given, const Shape& weights, int channel_axis,
                             std::int64_t groups, bool is_transposed) {
  if (given % groups != 0 || weights[0] % groups != 0) {
    fail<ValueError>(
        "{} groups must divide the input's {} channels and the weights' first extent, {}", groups,
        given, weights[0]);
  }
  const std::int64_t in_all_groups = std::min(weights[channel_axis], kLongestAxis) * groups;
  if (const std::int64_t wanted = is_transposed ? weights[0] : in_all_groups; given != wanted) {
    fail<ValueError>("weights of shape {} in {} groups take {} channels, but the input has {}",
                     to_string(weights), groups, wanted, given);
  }
  return is_transposed ? in_all_groups : weights[0];
}

}  // namespace

Convolution::Convolution(const Shape& x, const Shape& weights, const nn::ConvOptions& options,
                         bool is_transposed)
    : settings{.kind = is_transposed ? ConvolutionKind::input_gradient : ConvolutionKind::output,
               .has_channels_last = options.layout == nn::Layout::channels_last,
               .allows_tf32 = flags().allow_tf32,
               .groups = checked("groups", options.groups, 1)},
      result(x) {
  result[channel_axis()] =
      result_channels(x[channel_axis()], weights, channel_axis(), options.groups, is_transposed);
  const int rank = spatial_rank();
  for (int spatial = 0; spatial < rank; ++spatial) {
    const int axis = axis_of(spatial);
    const int at = setting_of(spatial);
    const std::int64_t stride = settings.stride[at] =
        along(spatial, rank, "stride", options.stride, 1);
    settings.dilation[at] = along(spatial, rank, "dilation", options.dilation, 1);
    if (weights[axis] == 0 || std::max(weights[axis], x[axis]) > kLongestAxis) {
      fail<ValueError>("shapes {} and {} have an empty kernel or too long an axis", to_string(x),
                       to_string(weights));
    }
    const std::int64_t reach = (weights[axis] - 1) * settings.dilation[at] + 1;
    std::int64_t padding = 2 * along(spatial, rank, "padding", options.padding, 0);
    if (options.pads_to_same) {
      const std::int64_t unvisited = is_transposed ? stride : (x[axis] + stride - 1) % stride + 1;
      padding = std::max<std::int64_t>(reach - unvisited, 0);
    }
    settings.padding[at] = checked("padding", padding / 2, 0);
    const std::int64_t extra = along(spatial, rank, "output_padding", options.output_padding, 0);
    if (extra >= (is_transposed ? std::max(stride, settings.dilation[at]) : 1)) {
      fail<ValueError>(
          "output_padding {} needs a transposed convolution of a greater stride or dilation",
          extra);
    }
    const std::int64_t room = x[axis] + padding - reach;
    result[axis] =
        is_transposed ? (x[axis] - 1) * stride + reach - padding + extra : room / stride + 1;
    if (is_transposed ? result[axis] < 1 : room < 0) {
      fail<ValueError>(
          "along axis {}, a kernel that reaches {} leaves no output of an input of {} with {} of "
          "padding",
          axis, reach, x[axis], padding);
    }
  }
}

}  // namespace brazen
