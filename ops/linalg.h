// Linear algebra on the last two axes. The others are a batch.
//
// Half types are worked on and given as float32. Integers are worked on in float64 and give
// default_float. What can throw LinAlgError evaluates its operands and itself at the call.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen::linalg {

// `b` is one vector if it has one axis, and else matrices, whose batch broadcasts with that of `a`.
Array solve(const Operand& a, const Operand& b);
Array inv(const Operand& x);
// Integers keep their dtype unless `n` is negative.
Array matrix_power(const Operand& x, std::int64_t n);

// These two are lazy, and take any values.
Array det(const Operand& x);
struct Slogdet {
  Array sign;
  Array logabsdet;
};
Slogdet slogdet(const Operand& x);

// The one that is read of a Hermitian matrix.
enum class Triangle : bool { lower, upper };

// The factor has that triangle too.
Array cholesky(const Operand& x, Triangle triangle = Triangle::lower);

struct Eigen {
  Array eigenvalues;
  Array eigenvectors;  // as columns of length 1
};
// The values are real and ascend.
Eigen eigh(const Operand& x, Triangle triangle = Triangle::lower);
Array eigvalsh(const Operand& x, Triangle triangle = Triangle::lower);
// These are complex, whatever the values.
Eigen eig(const Operand& x);
Array eigvals(const Operand& x);

// Whether there are as many vectors as the shorter side, or they fill a square.
enum class Basis : bool { reduced, complete };

// These two are lazy, and take any values.
struct Qr {
  Array q;
  Array r;
};
Qr qr(const Operand& x, Basis basis = Basis::reduced);
Array qr_triangle(const Operand& x);

struct Svd {
  Array u;
  Array s;  // descending
  Array vh;
};
Svd svd(const Operand& x, Basis basis = Basis::complete);
Array svdvals(const Operand& x);

// Singular values up to `rtol` times the largest count as zero. It broadcasts to the batch, and by
// default is the longer side times the dtype's epsilon.
Array pinv(const Operand& x, const std::optional<Operand>& rtol = {});
// `tol` is such a bound itself.
Array matrix_rank(const Operand& x, const std::optional<Operand>& rtol = {},
                  const std::optional<Operand>& tol = {});

struct Lstsq {
  Array solution;
  Array residuals;  // empty unless the matrix is tall and has full rank
  Array rank;
  Array singular_values;
};
// Of one matrix.
Lstsq lstsq(const Operand& a, const Operand& b, std::optional<double> rtol = {});

enum class NamedNorm : bool { frobenius, nuclear };
using NormOrder = std::variant<double, NamedNorm>;

// Norms keep a half type.
Array vector_norm(const Operand& x, const Axes& axes = {}, bool keepdims = false, double order = 2);
// A number must be 1, 2 or infinity, of either sign.
Array matrix_norm(const Operand& x, NormOrder order = NamedNorm::frobenius, bool keepdims = false);
// NumPy's: of vectors for one axis and of matrices for two. With no order, of all elements.
Array norm(const Operand& x, std::optional<NormOrder> order = {}, const Axes& axes = {},
           bool keepdims = false);
// Infinite for a singular matrix.
Array cond(const Operand& x, NormOrder order = 2.0);

}  // namespace brazen::linalg
