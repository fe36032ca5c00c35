// Describes a discrete Fourier transform of a dense array to both back ends.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "core/shape.h"

namespace brazen {

enum class Fourier : std::uint8_t {
  forward,
  inverse,
  from_real,  // forward, keeping the frequencies from 0 to length / 2 along the last of the axes
  to_real,    // the inverse of that, which ignores imaginary parts that no real signal can have
};

struct FourierLayout {
  Fourier kind;
  DType part;    // float32 or float64
  Shape shape;   // of the signal
  Shape axes;    // at least one
  double scale;  // of the plain sums, in either direction

  bool is_real() const { return kind == Fourier::from_real || kind == Fourier::to_real; }
  int last_axis() const { return static_cast<int>(axes[axes.rank() - 1]); }

  Shape spectrum_shape() const {
    Shape spectrum = shape;
    if (is_real()) spectrum[last_axis()] = shape[last_axis()] / 2 + 1;
    return spectrum;
  }
};

}  // namespace brazen
