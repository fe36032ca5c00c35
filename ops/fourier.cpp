#include "ops/fourier.h"

#include <utility>
#include <vector>

#include "core/flags.h"
#include "kernels/cpu/fourier/fourier.h"
#include "kernels/cuda/cufft.h"
#include "ops/complex.h"
#include "ops/creation.h"
#include "ops/custom.h"
#include "ops/operators.h"
#include "ops/routine.h"
#include "ops/views.h"

namespace brazen {
namespace {

// Which frequencies of a real signal's spectrum also stand for a mirror image that is left out.
Array has_mirror_image(const FourierLayout& layout) {
  const std::int64_t length = layout.shape[layout.last_axis()];
  Shape shape = {length / 2 + 1};
  while (shape.rank() < layout.shape.rank() - layout.last_axis()) shape.push_back(1);
  const Array frequency = reshape(arange(shape[0]), shape);
  return (frequency > 0) & (2 * frequency < length);
}

// The transforms are linear, so this is their gradient.
Array adjoint(const Array& g, FourierLayout layout) {
  const auto weights = [&](double of_mirrored) {
    return where(has_mirror_image(layout), astype(of_mirrored, layout.part), 1);
  };
  switch (layout.kind) {
    case Fourier::from_real:
      layout.kind = Fourier::to_real;
      return fourier_transform(g * weights(0.5), layout);
    case Fourier::to_real:
      layout.kind = Fourier::from_real;
      return fourier_transform(g, layout) * weights(2);
    default:
      layout.kind = layout.kind == Fourier::forward ? Fourier::inverse : Fourier::forward;
      return fourier_transform(g, layout);
  }
}

Array routine(const Array& x, const FourierLayout& layout, RoutineBody on_gpu = {}) {
  const ArrayType output = layout.kind == Fourier::to_real
                               ? ArrayType{layout.part, layout.shape}
                               : ArrayType{complex_type(layout.part), layout.spectrum_shape()};
  const auto on_cpu = [layout](const RoutineCall& call) {
    cpu::fourier_transform(layout, call.inputs[0], call.outputs[0]);
  };
  return record_routine("fft", {&x, 1}, {output}, on_cpu, std::move(on_gpu)).front();
}

// Where an op that reads `x` runs.
DeviceId device_for(const Array& x) { return x.node()->is_placed ? x.device() : flags().device(); }

// One call of cuFFT, with these of the layout's axes moved to the end. What cuFFT refuses is
// computed on the host.
Array gpu_pass(const Array& x, Fourier kind, const Shape& axes, const FourierLayout& whole) {
  Shape last;
  for (int axis = x.ndim() - axes.rank(); axis < x.ndim(); ++axis) last.push_back(axis);
  const Array moved = moveaxis(x, Axes(axes), Axes(last));
  FourierLayout layout{kind, whole.part, moved.shape(), last, 1};
  if (layout.is_real()) layout.shape[x.ndim() - 1] = whole.shape[whole.last_axis()];
  RoutineBody on_gpu;
  if (const auto found = cuda::find_library_call(cuda::gpu(device_for(x)), layout)) {
    on_gpu = [found](const RoutineCall& call) {
      found->run({call.outputs[0], call.inputs[0], nullptr}, {call.name, call.site});
    };
  }
  return moveaxis(routine(moved, layout, std::move(on_gpu)), Axes(last), Axes(axes));
}

// Over the first `count` of the layout's axes, from the last. Only the first pass can be real.
Array gpu_passes(Array x, Fourier kind, int count, const FourierLayout& layout) {
  for (; count > 0; count -= cuda::kMostFourierAxes) {
    const std::span rest(layout.axes.begin(), count);
    x = gpu_pass(x, kind, Shape(rest.last(std::min(count, cuda::kMostFourierAxes))), layout);
    if (kind == Fourier::from_real) kind = Fourier::forward;
  }
  return x;
}

// cuFFT has no scale, and its results are undefined for a spectrum that no real signal has.
Array by_cufft(const Array& x, const FourierLayout& layout) {
  const auto scaled = [&](const Array& y) { return layout.scale == 1 ? y : y * layout.scale; };
  const int count = layout.axes.rank();
  if (layout.kind != Fourier::to_real) return scaled(gpu_passes(x, layout.kind, count, layout));
  const Array half = scaled(gpu_passes(x, Fourier::inverse, count - 1, layout));
  const Array possible = complex(real(half), where(has_mirror_image(layout), imag(half), 0));
  return gpu_pass(possible, Fourier::to_real, {layout.last_axis()}, layout);
}

}  // namespace

Array fourier_transform(const Array& x, const FourierLayout& layout) {
  const bool suits_cufft =
      device_for(x).is_cuda() && x.size() != 0 && cuda::cufft_library() != nullptr;
  const Array result = suits_cufft ? by_cufft(x, layout) : routine(x, layout);
  const auto rule = [layout](std::span<const Array> gradients, std::span<const Array> /*saved*/) {
    return std::vector<std::optional<Array>>{adjoint(gradients[0], layout)};
  };
  return with_gradient({&result, 1}, {&x, 1}, {}, rule).front();
}

}  // namespace brazen
