// The parts of cuSOLVER that brazen uses, listed as in api.h.
#pragma once

#include "kernels/cuda/api.h"

namespace brazen::cuda::cusolver {

// clang-format off
#define BRAZEN_CUSOLVER_CONSTANTS(X)               \
  X(kFloat32,     0, CUDA_R_32F)                   \
  X(kFloat64,     1, CUDA_R_64F)                   \
  X(kComplex64,   4, CUDA_C_32F)                   \
  X(kComplex128,  5, CUDA_C_64F)                   \
  X(kAsStored,    0, CUBLAS_OP_N)                  \
  X(kLower,       0, CUBLAS_FILL_MODE_LOWER)       \
  X(kOnlyValues,  0, CUSOLVER_EIG_MODE_NOVECTOR)   \
  X(kWithVectors, 1, CUSOLVER_EIG_MODE_VECTOR)
// clang-format on

BRAZEN_CUSOLVER_CONSTANTS(BRAZEN_CONSTANT)

using Extent = std::int64_t;

// A routine of the 64-bit interface, and the function that gives the bytes of its two workspaces.
// `arguments` is a macro of the qualifier that the second puts on the arrays.
#define BRAZEN_CUSOLVER_PAIR(X, name, arguments)                                                \
  X(name##_bufferSize, "", (Handle, Handle, arguments(const), int, std::size_t*, std::size_t*)) \
  X(name, "", (Handle, Handle, arguments(), int, void*, std::size_t, void*, std::size_t, int*))
// NOLINTBEGIN(bugprone-macro-parentheses)
#define BRAZEN_POTRF(Q) int, Extent, int, Q void*, Extent
#define BRAZEN_SYEVD(Q) int, int, Extent, int, Q void*, Extent, int, Q void*
#define BRAZEN_GEQRF(Q) Extent, Extent, int, Q void*, Extent, int, Q void*
#define BRAZEN_GESVD(Q)                                                                       \
  signed char, signed char, Extent, Extent, int, Q void*, Extent, int, Q void*, int, Q void*, \
      Extent, int, Q void*, Extent

// Forming Q has only the older interface.
#define BRAZEN_CUSOLVER_Q(X, name, T)                                              \
  X(name##_bufferSize, "", (Handle, int, int, int, const T*, int, const T*, int*)) \
  X(name, "", (Handle, int, int, int, T*, int, const T*, T*, int, int*))
// NOLINTEND(bugprone-macro-parentheses)

#define BRAZEN_CUSOLVER(X)                                                                        \
  X(cusolverDnCreate, "", (Handle*))                                                              \
  X(cusolverDnSetStream, "", (Handle, Handle))                                                    \
  X(cusolverDnCreateParams, "", (Handle*))                                                        \
  X(cusolverDnXgetrf_bufferSize, "",                                                              \
    (Handle, Handle, Extent, Extent, int, const void*, Extent, int, std::size_t*, std::size_t*))  \
  X(cusolverDnXgetrf, "",                                                                         \
    (Handle, Handle, Extent, Extent, int, void*, Extent, Extent*, int, void*, std::size_t, void*, \
     std::size_t, int*))                                                                          \
  X(cusolverDnXgetrs, "",                                                                         \
    (Handle, Handle, int, Extent, Extent, int, const void*, Extent, const Extent*, int, void*,    \
     Extent, int*))                                                                               \
  BRAZEN_CUSOLVER_PAIR(X, cusolverDnXpotrf, BRAZEN_POTRF)                                         \
  BRAZEN_CUSOLVER_PAIR(X, cusolverDnXsyevd, BRAZEN_SYEVD)                                         \
  BRAZEN_CUSOLVER_PAIR(X, cusolverDnXgeqrf, BRAZEN_GEQRF)                                         \
  BRAZEN_CUSOLVER_PAIR(X, cusolverDnXgesvd, BRAZEN_GESVD)                                         \
  BRAZEN_CUSOLVER_Q(X, cusolverDnSorgqr, float)                                                   \
  BRAZEN_CUSOLVER_Q(X, cusolverDnDorgqr, double)                                                  \
  BRAZEN_CUSOLVER_Q(X, cusolverDnCungqr, void)                                                    \
  BRAZEN_CUSOLVER_Q(X, cusolverDnZungqr, void)

struct Api {
  BRAZEN_CUSOLVER(BRAZEN_ENTRY_POINT)
};

}  // namespace brazen::cuda::cusolver
