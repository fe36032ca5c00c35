// Fourier transforms by cuFFT.
#pragma once

#include "kernels/cuda/library_call.h"
#include "kernels/fourier_layout.h"

namespace brazen::cuda {

inline constexpr int kMostFourierAxes = 3;

// For a layout whose axes are the last few in order, and whose scale is 1. A spectrum that goes to
// a real signal must be exactly one that a real signal has. The call's input is ProductData::left.
// Null if cuFFT is missing or refuses the case.
std::shared_ptr<LibraryCall> find_library_call(Gpu& gpu, const FourierLayout& layout);

}  // namespace brazen::cuda
