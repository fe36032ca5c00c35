#include "kernels/cpu/products/slabs/edges.h"

#include <cmath>
#include <vector>

#include "kernels/cpu/products/slabs/areas.h"

namespace brazen::cpu {
namespace {

constexpr float kOutlierRatio = 16;

bool has_outlier_outside(Area middle, const ConvolutionLayout& layout, const void* values,
                         int64_t channels, const Extents& extents, int max_threads) {
  const Planes planes(layout.dtype, channels, extents);
  const auto largest = active_routines().largest_for(layout.dtype);
  const int64_t count = channels * volume(extents);
  std::vector<float> of_images(layout.batch);
  parallel_for(layout.batch, threads_for(2.0 * layout.batch * count, max_threads),
               [&](int64_t begin, int64_t end, int /*thread*/) {
                 for (int64_t image = begin; image < end; ++image) {
                   of_images[image] =
                       largest(advanced(values, image * count * item_size(layout.dtype)), count);
                 }
               });
  if (!std::ranges::all_of(of_images, [](float each) { return std::isfinite(each); })) return true;
  middle = middle.inside(extents);
  if (middle.lines.size() <= 0 || middle.columns.size() <= 0) return true;

  // The search usually ends within the first few lines.
  const float comparable = std::ranges::max(of_images) / kOutlierRatio;
  for (int64_t image = 0; image < layout.batch; ++image) {
    for (int64_t channel = 0; of_images[image] >= comparable && channel < channels; ++channel) {
      for (int64_t line = middle.lines.begin; line < middle.lines.end; ++line) {
        const int64_t first = planes.offset_of({image, {line, line + 1}, middle.columns}, channel);
        if (largest(advanced(values, first), middle.columns.size()) >= comparable) return false;
      }
    }
  }
  return true;
}

}  // namespace

bool has_outlier_at_edge(const ConvolutionLayout& layout, const void* input, const void* gradient,
                         int max_threads) {
  const auto met_by_all = [&](int axis) {
    return Range{layout.taps[axis] - 1 - layout.padding[axis],
                 layout.output[axis] - layout.padding[axis]};
  };
  return has_outlier_outside({0, met_by_all(1), met_by_all(2)}, layout, input,
                             layout.input_channels, layout.input, max_threads) ||
         has_outlier_outside({0, interior_of(layout, 1), interior_of(layout, 2)}, layout, gradient,
                             layout.output_channels, layout.output, max_threads);
}

}  // namespace brazen::cpu
