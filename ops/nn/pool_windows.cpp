#include "ops/nn/pool_windows.h"

#include <limits>
#include <string_view>

#include "ops/nodes.h"
#include "ops/recording.h"
#include "ops/views.h"
#include "ops/windows.h"

namespace brazen::nn {
namespace {

// So that no product of two settings overflows.
constexpr std::int64_t kLargestSetting = std::numeric_limits<std::int32_t>::max();

int first_pooled_axis(const Shape& x, int rank) {
  if (rank < 1 || rank > 3) fail<ValueError>("pools 1, 2 or 3 axes, not {}", rank);
  const int first = x.rank() - rank;
  if (first != 1 && first != 2) {
    fail<ValueError>("the input must have {} or {} axes, got shape {}", rank + 1, rank + 2,
                     to_string(x));
  }
  for (int axis = first; axis < x.rank(); ++axis) {
    if (x[axis] == 0) fail<ValueError>("cannot pool empty axis {} of shape {}", axis, to_string(x));
  }
  return first;
}

std::int64_t setting(std::string_view what, const Shape& given, int rank, int which, int least) {
  if (given.rank() != 1 && given.rank() != rank) {
    fail<ValueError>("the {} must be one number or {}, got {}", what, rank, to_string(given));
  }
  const std::int64_t value = given[given.rank() == 1 ? 0 : which];
  if (value < least || value > kLargestSetting) {
    fail<ValueError>("the {} must be from {} to {}, got {}", what, least, kLargestSetting, value);
  }
  return value;
}

std::int64_t window_count(const PoolAxis& along, bool ceil_mode) {
  const std::int64_t slack =
      along.extent + 2 * along.padding - along.span() + (ceil_mode ? along.stride - 1 : 0);
  if (slack < 0) {
    fail<ValueError>("a window of {} does not fit axis {}, which has extent {} and padding {}",
                     along.span(), along.axis, along.extent, along.padding);
  }
  // No window starts beyond the input.
  const std::int64_t last = slack / along.stride;
  return last * along.stride < along.extent + along.padding ? last + 1 : last;
}

}  // namespace

Array PoolAxis::windows(const Array& x, const Scalar& outside) const {
  if (uneven) return uneven->read(x, axis, outside);
  const Array whole = skew(expand_dims(x, axis), axis, {-padding, stride, count, span()}, outside);
  return Array(nodes::slice(whole.share_node(), axis + 1, 0, dilation, kernel));
}

Array PoolAxis::covering(const Array& y, const Scalar& outside) const {
  if (uneven) return uneven->transposed().read(y, axis, outside);
  const std::int64_t earlier = (span() - 1 - padding) / stride;
  const std::int64_t later = (stride - 1 + padding) / stride;
  return skew(expand_dims(y, axis), axis, {-earlier, 1, stride_count(), earlier + 1 + later},
              outside);
}

std::vector<PoolAxis> sliding_axes(const Shape& x, int rank, const PoolOptions& options) {
  const int first = first_pooled_axis(x, rank);
  const Shape& stride = options.stride.rank() == 0 ? options.kernel : options.stride;
  std::vector<PoolAxis> axes;
  for (int which = 0; which < rank; ++which) {
    PoolAxis along{.axis = first + which,
                   .extent = x[first + which],
                   .count = 0,
                   .kernel = setting("kernel size", options.kernel, rank, which, 1),
                   .stride = setting("stride", stride, rank, which, 1),
                   .padding = setting("padding", options.padding, rank, which, 0),
                   .dilation = setting("dilation", options.dilation, rank, which, 1)};
    if (along.padding > along.kernel / 2) {
      fail<ValueError>("the padding can be at most half the kernel size, got {} for {}",
                       along.padding, along.kernel);
    }
    along.count = window_count(along, options.ceil_mode);
    axes.push_back(along);
  }
  return axes;
}

std::vector<PoolAxis> adaptive_axes(const Shape& x, const Shape& size) {
  const int first = first_pooled_axis(x, size.rank());
  std::vector<PoolAxis> axes;
  for (int which = 0; which < size.rank(); ++which) {
    PoolAxis along{.axis = first + which,
                   .extent = x[first + which],
                   .count = setting("output size", size, size.rank(), which, 1)};
    if (along.extent % along.count == 0) {
      along.kernel = along.stride = along.extent / along.count;
    } else {
      along.uneven = Taps::adaptive(along.extent, along.count);
    }
    axes.push_back(std::move(along));
  }
  return axes;
}

}  // namespace brazen::nn
