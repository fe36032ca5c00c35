// Matrix products and convolutions on a GPU: by cuBLASLt and cuDNN where they are present and take
// the case, and else by generated kernels. They return once the work is queued.
#pragma once

#include "core/device.h"
#include "kernels/cuda/stream.h"
#include "kernels/product_layouts.h"

namespace brazen::jit {

void multiply_on_gpu(const ProductLayout& layout, const ProductData& data, DeviceId device,
                     cuda::Origin origin);
void convolve_on_gpu(const ConvolutionLayout& layout, const ProductData& data, DeviceId device,
                     cuda::Origin origin);

}  // namespace brazen::jit
