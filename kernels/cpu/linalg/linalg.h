// Factorisations of the matrices `x` that `a` describes. Results are dense and row-major, in the
// dtype of `x` or that of its parts. Those that check their input throw LinAlgError.
#pragma once

#include <cstdint>

#include "kernels/matrices.h"

namespace brazen::cpu {

// Each right side has `columns` columns. A null one is the identity.
void solve(const Matrices& a, const void* x, const void* right, std::int64_t columns,
           void* solutions);

// These three take any values.
void determinants(const Matrices& a, const void* x, void* results);
void log_determinants(const Matrices& a, const void* x, void* signs, void* logarithms);
void adjugates(const Matrices& a, const void* x, void* results);

// These two read the lower triangle alone. `vectors` may be null.
void cholesky(const Matrices& a, const void* x, void* lower);
void hermitian_eigen(const Matrices& a, const void* x, void* values, void* vectors);

// The results are complex, and `vectors` may be null.
void general_eigen(const Matrices& a, const void* x, void* values, void* vectors);

// It takes any values.
void qr(const Matrices& a, const void* x, Vectors vectors, void* q, void* r);

void svd(const Matrices& a, const void* x, Vectors vectors, void* u, void* values, void* vh);

struct LeastSquares {
  const void* right;
  std::int64_t columns;
  double cutoff;  // singular values up to this part of the largest count as zero
  void* solution;
  std::int64_t* rank;
  void* singular_values;
};
// Of one matrix.
void least_squares(const Matrices& a, const void* x, const LeastSquares& problem);

}  // namespace brazen::cpu
