// The one way that Winograd's weight gradient could go far wrong on finite values.
//
// A pixel near an edge of the input, or of the output's gradient, meets only some of the taps. Its
// products with the others are still made, and cancel, which leaves their rounding errors. Those
// are like any in the sum, unless the pixel is far larger than all that meet every tap.
#pragma once

#include <atomic>
#include <vector>

#include "kernels/cpu/products/slabs/areas.h"

namespace brazen::cpu {

// The largest in each image of one operand.
class Magnitudes {
 public:
  explicit Magnitudes(int64_t images) : of_images_(images) {}

  // Of a slab of these pixels. Any thread may call it.
  void note(const float* rows, const Area& pixels);

  // For a stride of 1, no dilation and finite values.
  bool has_outlying_input(const ConvolutionLayout& layout, const void* input) const;
  bool has_outlying_gradient(const ConvolutionLayout& layout, const void* gradient) const;

 private:
  bool has_outlier_around(const Area& middle, DType dtype, int64_t channels, const Extents& extents,
                          const void* values) const;

  const Routines& routines_ = active_routines();
  std::vector<std::atomic<float>> of_images_;
};

}  // namespace brazen::cpu
