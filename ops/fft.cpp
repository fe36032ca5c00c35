#include "ops/fft.h"

#include <cmath>

#include "ops/complex.h"
#include "ops/creation.h"
#include "ops/fourier.h"
#include "ops/joining.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen::fft {
namespace {

Shape transformed_axes(int rank, const Lengths& lengths, const Axes& axes) {
  Shape list;
  if (lengths && axes.is_all()) {
    for (int axis = -lengths->rank(); axis < 0; ++axis) list.push_back(checked_axis(axis, rank));
    return list;
  }
  list = axes.in_order(rank);
  if (lengths && lengths->rank() != list.rank()) {
    fail<ValueError>("s {} must have one length for each of the axes {}", to_string(*lengths),
                     to_string(list));
  }
  return list;
}

void check_length(std::int64_t length) {
  if (length < 1) fail<ValueError>("a transform needs at least 1 point, got {}", length);
}

// All but the scale.
FourierLayout layout_of(Fourier kind, const Operand& x, const Lengths& lengths, const Axes& axes) {
  FourierLayout layout{kind, widen_half(part_type(float_type(x.dtype()))), x.shape(),
                       transformed_axes(x.ndim(), lengths, axes), 1};
  if (kind == Fourier::from_real && is_complex(x.dtype()))
    fail<TypeError>("needs real input, got {}; use fft, or take the real part", name(x.dtype()));
  if (layout.is_real() && layout.axes.rank() == 0) fail<ValueError>("needs at least one axis");
  if (kind == Fourier::to_real && !lengths)
    layout.shape[layout.last_axis()] = 2 * (x.shape()[layout.last_axis()] - 1);
  for (int position = 0; const std::int64_t axis : layout.axes) {
    if (lengths && (*lengths)[position] != -1) layout.shape[axis] = (*lengths)[position];
    check_length(layout.shape[axis]);
    ++position;
  }
  return layout;
}

// Cut, or padded with zeros, at the end of each axis.
Array resized(Array x, const Shape& shape) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const std::int64_t missing = shape[axis] - x.shape()[axis];
    if (missing < 0) x = part(x, axis, 0, shape[axis]);
    if (missing > 0) x = pad_axis(x, axis, 0, missing);
  }
  return x;
}

// `is_inverse` is what the norm goes by, which for hfft and ihfft is not the sign of the exponent.
Array transform(Fourier kind, bool is_inverse, const Operand& x, const Lengths& lengths,
                const Axes& axes, Norm norm) {
  FourierLayout layout = layout_of(kind, x, lengths, axes);
  Array input(
      nodes::convert(x, kind == Fourier::from_real ? layout.part : complex_type(layout.part)));
  if (layout.axes.rank() == 0) return input;
  double points = 1;
  for (const std::int64_t axis : layout.axes) points *= static_cast<double>(layout.shape[axis]);
  if (norm == Norm::ortho) layout.scale = 1 / std::sqrt(points);
  if (norm == (is_inverse ? Norm::backward : Norm::forward)) layout.scale = 1 / points;
  const Shape shape = kind == Fourier::to_real ? layout.spectrum_shape() : layout.shape;
  return fourier_transform(resized(std::move(input), shape), layout);
}

Array record(std::string_view op_name, Fourier kind, const Operand& x, const Lengths& lengths,
             const Axes& axes, Norm norm) {
  const Recording recording(op_name, x.site());
  const bool is_inverse = kind == Fourier::inverse || kind == Fourier::to_real;
  return recording.finish(transform(kind, is_inverse, x, lengths, axes, norm));
}

// -1 has a meaning only in a list.
Lengths as_list(std::string_view op_name, Length n) {
  if (!n) return std::nullopt;
  const CallerScope caller(op_name);
  check_length(*n);
  return Shape{*n};
}

Array record_one(std::string_view op_name, Fourier kind, const Operand& x, Length n,
                 std::int64_t axis, Norm norm) {
  return record(op_name, kind, x, as_list(op_name, n), axis, norm);
}

Array frequencies(const Array& cycles, std::int64_t n, double spacing, std::optional<DType> dtype) {
  const DType result = dtype.value_or(default_float());
  if (!is_float(result)) fail<TypeError>("the dtype must be a real float, got {}", name(result));
  if (spacing == 0) fail<ValueError>("the spacing cannot be 0");
  return astype(astype(cycles, DType::float64) * (1 / (static_cast<double>(n) * spacing)), result);
}

Array shifted(std::string_view op_name, const Operand& x, const Axes& axes, int direction) {
  const Recording recording(op_name, x.site());
  Array result(x.node());
  for (const std::int64_t axis : axes.in_order(x.ndim()))
    result = roll(result, direction * (x.shape()[axis] / 2), axis);
  return recording.finish(std::move(result));
}

}  // namespace

Array fft(const Operand& x, Length n, std::int64_t axis, Norm norm) {
  return record_one("fft", Fourier::forward, x, n, axis, norm);
}

Array ifft(const Operand& x, Length n, std::int64_t axis, Norm norm) {
  return record_one("ifft", Fourier::inverse, x, n, axis, norm);
}

Array fftn(const Operand& x, const Lengths& s, const Axes& axes, Norm norm) {
  return record("fftn", Fourier::forward, x, s, axes, norm);
}

Array ifftn(const Operand& x, const Lengths& s, const Axes& axes, Norm norm) {
  return record("ifftn", Fourier::inverse, x, s, axes, norm);
}

Array rfft(const Operand& x, Length n, std::int64_t axis, Norm norm) {
  return record_one("rfft", Fourier::from_real, x, n, axis, norm);
}

Array irfft(const Operand& x, Length n, std::int64_t axis, Norm norm) {
  return record_one("irfft", Fourier::to_real, x, n, axis, norm);
}

Array rfftn(const Operand& x, const Lengths& s, const Axes& axes, Norm norm) {
  return record("rfftn", Fourier::from_real, x, s, axes, norm);
}

Array irfftn(const Operand& x, const Lengths& s, const Axes& axes, Norm norm) {
  return record("irfftn", Fourier::to_real, x, s, axes, norm);
}

Array hfft(const Operand& x, Length n, std::int64_t axis, Norm norm) {
  const Recording recording("hfft", x.site());
  return recording.finish(
      transform(Fourier::to_real, false, conj(x), as_list("hfft", n), axis, norm));
}

Array ihfft(const Operand& x, Length n, std::int64_t axis, Norm norm) {
  const Recording recording("ihfft", x.site());
  return recording.finish(
      conj(transform(Fourier::from_real, true, x, as_list("ihfft", n), axis, norm)));
}

Array fftfreq(std::int64_t n, double spacing, std::optional<DType> dtype, Site site) {
  const Recording recording("fftfreq", site);
  check_length(n);
  const Array position = arange(n);
  const Array cycles = where(position > (n - 1) / 2, position - n, position);
  return recording.finish(frequencies(cycles, n, spacing, dtype));
}

Array rfftfreq(std::int64_t n, double spacing, std::optional<DType> dtype, Site site) {
  const Recording recording("rfftfreq", site);
  check_length(n);
  return recording.finish(frequencies(arange(n / 2 + 1), n, spacing, dtype));
}

Array fftshift(const Operand& x, const Axes& axes) { return shifted("fftshift", x, axes, 1); }

Array ifftshift(const Operand& x, const Axes& axes) { return shifted("ifftshift", x, axes, -1); }

}  // namespace brazen::fft
