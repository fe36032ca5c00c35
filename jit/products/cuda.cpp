#include "jit/products/cuda.h"

#include "jit/products/gpu_schedule.h"
#include "kernels/cuda/library_call.h"

namespace brazen::jit {
namespace {

// With as few batch axes as will do. One that the right factor shares can join the rows.
ProductLayout simplified(const ProductLayout& layout) {
  ProductLayout simple = layout;
  Shape& left = simple.left.batch_strides;
  Shape& right = simple.right.batch_strides;
  simple.batch = left = right = {};
  int rank = layout.batch.rank();
  for (; rank > 0; --rank) {
    const std::int64_t stride = layout.left.batch_strides[rank - 1];
    if (layout.batch[rank - 1] == 1) continue;
    if (layout.right.batch_strides[rank - 1] != 0) break;
    if (simple.rows == 1) simple.left.outer_stride = stride;
    if (stride != simple.rows * simple.left.outer_stride) break;
    simple.rows *= layout.batch[rank - 1];
  }
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t extent = layout.batch[axis];
    const std::int64_t left_stride = layout.left.batch_strides[axis];
    const std::int64_t right_stride = layout.right.batch_strides[axis];
    if (extent == 1) continue;
    if (const int last = left.rank() - 1;
        last >= 0 && left[last] == extent * left_stride && right[last] == extent * right_stride) {
      simple.batch[last] *= extent;
      left[last] = left_stride;
      right[last] = right_stride;
    } else {
      simple.batch.push_back(extent);
      left.push_back(left_stride);
      right.push_back(right_stride);
    }
  }
  return simple;
}

// The library gives the sums unrounded, and a kernel adds the bias.
template <class Layout>
bool add_bias_after_library(const Layout& layout, const ProductData& data, cuda::Gpu& gpu,
                            cuda::Origin origin) {
  Layout wide = layout;
  wide.result = cuda::sum_dtype(layout.result);
  const bool is_in_place = wide.result == layout.result;
  ProductData of_sums{is_in_place ? data.result : nullptr, data.left, data.right};
  const auto call = cuda::find_library_call(gpu, wide, of_sums);
  if (!call) return false;
  const GpuLauncher launcher(gpu.stream.id(), origin);
  const GpuResults results = gpu_results(layout);
  const BufferRef sums =
      is_in_place ? nullptr : launcher.allocate(results.count * item_size(wide.result));
  if (sums) of_sums.result = sums->data();
  if (!call->run(of_sums, origin)) return false;
  launcher.launch(finishing_call(results, of_sums.result, 1, data));
  return true;
}

template <class Layout>
void compute(const Layout& layout, const ProductData& data, DeviceId device, cuda::Origin origin) {
  cuda::Gpu& gpu = cuda::gpu(device);
  const auto call = cuda::find_library_call(gpu, layout, data);
  if (call && call->run(data, origin)) return;
  if (data.bias != nullptr && add_bias_after_library(layout, data, gpu, origin)) return;
  const GpuProduct product = gpu_product(layout, data);
  run(product, gpu_schedule(product, gpu.properties), data, GpuLauncher(device, origin));
}

}  // namespace

void multiply_on_gpu(const ProductLayout& layout, const ProductData& data, DeviceId device,
                     cuda::Origin origin) {
  compute(simplified(layout), data, device, origin);
}

void convolve_on_gpu(const ConvolutionLayout& layout, const ProductData& data, DeviceId device,
                     cuda::Origin origin) {
  compute(layout, data, device, origin);
}

}  // namespace brazen::jit
