// The one way that Winograd's weight gradient could go far wrong on finite values.
//
// A pixel near an edge of the input, or of the output's gradient, meets only some of the taps. Its
// products with the others are still made, and cancel, which leaves their rounding errors. Those
// are like any in the sum, unless the pixel is far larger than all that meet every tap.
#pragma once

#include "kernels/cpu/products/convolution.h"

namespace brazen::cpu {

// For planes, a stride of 1 and no dilation. Also true if a value is NaN.
bool has_outlier_at_edge(const ConvolutionLayout& layout, const void* input, const void* gradient,
                         int max_threads);

}  // namespace brazen::cpu
