// Ops on the samples along an axis: windows, convolutions, derivatives and integrals.
#pragma once

#include <cstdint>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

// A read-only view of every window of `lengths` along the axes, of which one may be named twice.
// Those axes count the windows, and new last ones run within them.
Array sliding_window_view(const Operand& x, const Shape& lengths, const Shape& axes);
// With a length for every axis.
Array sliding_window_view(const Operand& x, const Shape& lengths);

// Which shifts have a result: all that overlap, as many as the longer array has elements, or those
// that overlap wholly.
enum class Overlap : std::uint8_t { full, same, valid };

// Of 1-d arrays, in the dtype that they promote to. `correlate` conjugates `y`.
Array convolve(const Operand& x, const Operand& y, Overlap overlap = Overlap::full);
Array correlate(const Operand& x, const Operand& y, Overlap overlap = Overlap::valid);

// Central differences, and at the ends one-sided ones of order 1 or 2. `spacing` is one distance,
// or a coordinate for each sample.
Array gradient(const Operand& x, std::int64_t axis, const Operand& spacing = 1,
               std::int64_t edge_order = 1);

// The trapezoidal rule, for samples that are `spacing` apart.
Array trapezoid(const Operand& y, const Operand& spacing = 1, std::int64_t axis = -1);
// The same, for samples at `x`, which is 1-d or broadcasts to `y`.
Array trapezoid_at(const Operand& y, const Operand& x, std::int64_t axis = -1);

}  // namespace brazen
