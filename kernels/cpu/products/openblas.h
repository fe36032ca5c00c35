// brazen's private copy of OpenBLAS, which is loaded on first use and never starts a thread.
#pragma once

namespace brazen::cpu {

// cblas_dgemm, and the values that cblas.h gives its enumerations.
using Dgemm = void(int order, int left_form, int right_form, int rows, int columns, int depth,
                   double alpha, const double* left, int left_stride, const double* right,
                   int right_stride, double beta, double* result, int result_stride);
inline constexpr int kRowMajor = 101;
inline constexpr int kAsItIs = 111;
inline constexpr int kTransposed = 112;

// Null if the library is neither beside this binary nor where the build put it.
Dgemm* openblas_dgemm();

}  // namespace brazen::cpu
