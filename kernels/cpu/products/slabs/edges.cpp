#include "kernels/cpu/products/slabs/edges.h"

namespace brazen::cpu {
namespace {

constexpr float kOutlierRatio = 16;

}  // namespace

void Magnitudes::note(const float* rows, const Area& pixels) {
  const float largest =
      routines_.largest_for(DType::float32)(rows, pixels.size() * routines_.slabs.width);
  std::atomic<float>& kept = of_images_[pixels.image];
  for (float old = kept; old < largest && !kept.compare_exchange_weak(old, largest);) {
  }
}

bool Magnitudes::has_outlying_input(const ConvolutionLayout& layout, const void* input) const {
  const auto met_by_all = [&](int axis) {
    return Range{layout.taps[axis] - 1 - layout.padding[axis],
                 layout.output[axis] - layout.padding[axis]};
  };
  return has_outlier_around({0, met_by_all(1), met_by_all(2)}, layout.dtype, layout.input_channels,
                            layout.input, input);
}

bool Magnitudes::has_outlying_gradient(const ConvolutionLayout& layout,
                                       const void* gradient) const {
  return has_outlier_around({0, interior_of(layout, 1), interior_of(layout, 2)}, layout.dtype,
                            layout.output_channels, layout.output, gradient);
}

// The search for a comparable value in the middle usually ends within the first few lines.
bool Magnitudes::has_outlier_around(const Area& middle, DType dtype, int64_t channels,
                                    const Extents& extents, const void* values) const {
  const Range lines = middle.inside(extents).lines;
  const Range columns = middle.inside(extents).columns;
  const Planes planes(dtype, channels, extents);
  const float comparable =
      *std::ranges::max_element(of_images_, std::less<float>{}) / kOutlierRatio;
  for (int64_t image = 0; image < std::ssize(of_images_); ++image) {
    for (int64_t channel = 0; of_images_[image] >= comparable && channel < channels; ++channel) {
      for (int64_t line = lines.begin; line < lines.end; ++line) {
        const int64_t first = planes.offset_of({image, {line, line + 1}, columns}, channel);
        if (routines_.largest_for(dtype)(advanced(values, first), columns.size()) >= comparable)
          return false;
      }
    }
  }
  return true;
}

}  // namespace brazen::cpu
