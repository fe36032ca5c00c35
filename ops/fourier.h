// Internal: records a Fourier transform, with its gradient.
#pragma once

#include "core/array.h"
#include "kernels/fourier_layout.h"

namespace brazen {

// `x` has the shape and dtype that the layout gives its input.
Array fourier_transform(const Array& x, const FourierLayout& layout);

}  // namespace brazen
