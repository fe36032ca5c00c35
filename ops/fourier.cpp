#include "ops/fourier.h"

#include <vector>

#include "kernels/cpu/fourier/fourier.h"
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

ArrayType output_type(const FourierLayout& layout) {
  if (layout.kind == Fourier::to_real) return {layout.part, layout.shape};
  return {complex_type(layout.part), layout.spectrum_shape()};
}

}  // namespace

Array fourier_transform(const Array& x, const FourierLayout& layout) {
  const std::vector<Array> result =
      record_routine("fft", {&x, 1}, {output_type(layout)}, [layout](const RoutineCall& call) {
        cpu::fourier_transform(layout, call.inputs[0], call.outputs[0]);
      });
  const auto rule = [layout](std::span<const Array> gradients, std::span<const Array> /*saved*/) {
    return std::vector<std::optional<Array>>{adjoint(gradients[0], layout)};
  };
  return with_gradient(result, {&x, 1}, {}, rule).front();
}

}  // namespace brazen
