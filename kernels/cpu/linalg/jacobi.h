// Eigenvalues and singular values of tiny real matrices, by rotations of two axes at a time.
//
// That is several times as fast as LAPACK, but its vectors have other signs than NumPy's, so only
// a large batch gets it. Each function says whether it has written the results, and leaves to
// LAPACK the matrices whose squares would overflow or vanish.
#pragma once

#include <cstdint>

#include "kernels/matrices.h"

namespace brazen::cpu {

bool suits_rotations(const Matrices& a);

// On the matrix at `index` and its results. Those for vectors may be null.
bool eigen_by_rotations(const Matrices& a, std::int64_t index, const void* x, void* values,
                        void* vectors);
bool svd_by_rotations(const Matrices& a, std::int64_t index, const void* x, void* u, void* values,
                      void* vh);

}  // namespace brazen::cpu
