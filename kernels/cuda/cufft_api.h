// The parts of cuFFT that brazen uses, listed as in api.h.
#pragma once

#include "kernels/cuda/api.h"

namespace brazen::cuda::cufft {

// clang-format off
#define BRAZEN_CUFFT_CONSTANTS(X)        \
  X(kComplex64,   0x29, CUFFT_C2C)       \
  X(kFromFloat32, 0x2a, CUFFT_R2C)       \
  X(kToFloat32,   0x2c, CUFFT_C2R)       \
  X(kComplex128,  0x69, CUFFT_Z2Z)       \
  X(kFromFloat64, 0x6a, CUFFT_D2Z)       \
  X(kToFloat64,   0x6c, CUFFT_Z2D)       \
  X(kForward,     -1,   CUFFT_FORWARD)   \
  X(kInverse,     1,    CUFFT_INVERSE)
// clang-format on

BRAZEN_CUFFT_CONSTANTS(BRAZEN_CONSTANT)

using Plan = int;
using Size = long long;

#define BRAZEN_CUFFT(X)                                                                \
  X(cufftCreate, "", (Plan*))                                                          \
  X(cufftDestroy, "", (Plan))                                                          \
  X(cufftSetAutoAllocation, "", (Plan, int))                                           \
  X(cufftMakePlanMany64, "",                                                           \
    (Plan, int, Size*, Size*, Size, Size, Size*, Size, Size, int, Size, std::size_t*)) \
  X(cufftSetStream, "", (Plan, Handle))                                                \
  X(cufftSetWorkArea, "", (Plan, void*))                                               \
  X(cufftXtExec, "", (Plan, void*, void*, int))

struct Api {
  BRAZEN_CUFFT(BRAZEN_ENTRY_POINT)
};

}  // namespace brazen::cuda::cufft
