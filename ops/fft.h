// Discrete Fourier transforms, as NumPy defines them. Half types are computed in float32, and
// integers in default_float.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen::fft {

// The direction that is divided by the length. With `ortho`, each is divided by its root.
enum class Norm : std::uint8_t { backward, ortho, forward };

// That of the signal, to fit which the input is cut or padded with zeros.
using Length = std::optional<std::int64_t>;
// One for each axis, which by default are the last ones. -1 stands for the input's extent.
using Lengths = std::optional<Shape>;

Array fft(const Operand& x, Length n = {}, std::int64_t axis = -1, Norm norm = {});
Array ifft(const Operand& x, Length n = {}, std::int64_t axis = -1, Norm norm = {});
Array fftn(const Operand& x, const Lengths& s = {}, const Axes& axes = {}, Norm norm = {});
Array ifftn(const Operand& x, const Lengths& s = {}, const Axes& axes = {}, Norm norm = {});

// Between a real signal and its frequencies from 0 to n / 2 along the last of the axes. Without a
// length, the inverses take it to be even.
Array rfft(const Operand& x, Length n = {}, std::int64_t axis = -1, Norm norm = {});
Array irfft(const Operand& x, Length n = {}, std::int64_t axis = -1, Norm norm = {});
Array rfftn(const Operand& x, const Lengths& s = {}, const Axes& axes = {}, Norm norm = {});
Array irfftn(const Operand& x, const Lengths& s = {}, const Axes& axes = {}, Norm norm = {});

// Between the first half of a Hermitian signal and its real spectrum.
Array hfft(const Operand& x, Length n = {}, std::int64_t axis = -1, Norm norm = {});
Array ihfft(const Operand& x, Length n = {}, std::int64_t axis = -1, Norm norm = {});

// The frequency of each result of fft and of rfft, for `n` samples that are `spacing` apart.
Array fftfreq(std::int64_t n, double spacing = 1, std::optional<DType> dtype = {},
              Site site = Site::here());
Array rfftfreq(std::int64_t n, double spacing = 1, std::optional<DType> dtype = {},
               Site site = Site::here());

// Moves the zero frequency to the middle, and back.
Array fftshift(const Operand& x, const Axes& axes = {});
Array ifftshift(const Operand& x, const Axes& axes = {});

}  // namespace brazen::fft
