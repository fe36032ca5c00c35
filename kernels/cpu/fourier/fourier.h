// Discrete Fourier transforms, on pocketfft's butterflies and brazen's threads.
#pragma once

#include "kernels/fourier_layout.h"

namespace brazen::cpu {

// The two sides must not overlap. The plans are shared, so only one call may run at a time.
void fourier_transform(const FourierLayout& layout, const void* source, void* destination);

// Not while a transform runs.
void clear_fourier_plans();

}  // namespace brazen::cpu
