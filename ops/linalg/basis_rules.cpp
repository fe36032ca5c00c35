// The rules of the factorisations that give a basis of vectors. Where two values are equal, the
// vectors have no derivative, and their gradient is not finite.
#include <algorithm>
#include <cmath>

#include "ops/complex.h"
#include "ops/creation.h"
#include "ops/host.h"
#include "ops/indexing.h"
#include "ops/joining.h"
#include "ops/limits.h"
#include "ops/linalg.h"
#include "ops/linalg/matrix_op.h"
#include "ops/linalg/rules.h"
#include "ops/linalg_products.h"
#include "ops/matmul.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::linalg::rules {
namespace {

Array as_row(const Array& values) { return expand_dims(values, -2); }
Array as_column(const Array& values) { return expand_dims(values, -1); }
Array main_diagonal(const Array& x) { return diagonal(x, 0, -2, -1); }

Array columns_of(const Array& x, std::int64_t start, std::int64_t count) {
  return part(x, x.ndim() - 1, start, count);
}
Array rows_of(const Array& x, std::int64_t count) { return part(x, x.ndim() - 2, 0, count); }

// `numerators` over the differences of the values, and `on_diagonal` where those are of one value.
Array over_gaps(const Array& numerators, const Array& values, const Array& on_diagonal) {
  const Array is_diagonal = eye(values.shape()[values.ndim() - 1], {}, 0, DType::boolean);
  const Array gaps = where(is_diagonal, 1, as_row(values) - as_column(values));
  return where(is_diagonal, as_row(on_diagonal), numerators / gaps);
}

// A complex vector may be turned by any phase. `turning` is how the loss changes with that of each,
// and `size` the magnitudes of the gradients that it came from.
void check_phases(const Array& turning, const Array& size) {
  if (turning.size() == 0) return;
  const double tolerance = std::sqrt(float_format(turning.dtype()).epsilon());
  if (item<bool>(any(abs(turning) > tolerance * (1 + size))))
    fail<ValueError>("the output depends on the phases of complex vectors, which are arbitrary");
}

Array phase_slopes(const Array& vectors, const Array& g) { return imag(vecdot(vectors, g, -2)); }
Array lengths(const Array& g) { return vector_norm(g, -2); }

// The vectors that only complete a basis are arbitrary too.
Array leading_columns(const Array& g, std::int64_t count) {
  const std::int64_t others = layout_of(g).columns - count;
  if (others != 0 && is_given(g) && item<bool>(any(columns_of(g, count, others)))) {
    fail<ValueError>(
        "the output depends on vectors that only complete a basis, which are arbitrary; ask for "
        "the reduced factors");
  }
  return columns_of(g, 0, count);
}

// For a square or tall matrix.
Array through_qr(const Array& of_q, const Array& of_r, const Array& q, const Array& r) {
  const Array middle = mirrored(matmul(r, adjoint(of_r)) - matmul(adjoint(of_q), q));
  return adjoint(linalg::solve(r, adjoint(of_q + matmul(q, middle))));
}

}  // namespace

Gradients eigh(Arrays gradients, Arrays saved) {
  const bool has_vectors = gradients.size() == 2;
  const Array vectors = has_vectors ? saved[2] : linalg::eigh(saved[0]).eigenvectors;
  if (!has_vectors || !is_given(gradients[1]))
    return {matmul(vectors * as_row(gradients[0]), adjoint(vectors))};
  if (is_complex(vectors.dtype()))
    check_phases(phase_slopes(vectors, gradients[1]), lengths(gradients[1]));
  const Array inner = matmul(adjoint(vectors), gradients[1]);
  const Array middle = over_gaps(0.5 * (inner - adjoint(inner)), saved[1], gradients[0]);
  return {matmul(vectors, matmul(middle, adjoint(vectors)))};
}

Gradients eig(Arrays gradients, Arrays saved) {
  if (saved[0].size() == 0) return {std::nullopt};
  const bool has_vectors = gradients.size() == 2;
  const auto [values, vectors] = has_vectors ? Eigen{saved[1], saved[2]} : linalg::eig(saved[0]);
  const Array back = adjoint(vectors);
  Array of_values = gradients[0];
  if (!has_vectors) {
    // LAPACK may find the values in another order when it is asked for the vectors too.
    const Array distances = abs(as_column(values) - as_row(saved[1]));
    const Array keeps_place = main_diagonal(distances) == min(distances, -1);
    of_values = where(keeps_place, of_values, take_along_axis(of_values, argmin(distances, -1)));
  }
  Array right = as_column(of_values) * back;
  if (has_vectors && is_given(gradients[1])) {
    check_phases(phase_slopes(vectors, gradients[1]), lengths(gradients[1]));
    const Array stretch = real(vecdot(vectors, gradients[1], -2));
    const Array inner = matmul(back, gradients[1] - vectors * as_row(stretch));
    right = matmul(over_gaps(inner, conj(values), of_values), back);
  }
  const Array whole = linalg::solve(back, right);
  return {is_complex(saved[0].dtype()) ? whole : real(whole)};
}

Gradients svd(Arrays gradients, Arrays saved) {
  if (gradients.size() == 1) {
    const Svd factors = linalg::svd(saved[0], Basis::reduced);
    return {matmul(factors.u * as_row(gradients[0]), factors.vh)};
  }
  const Matrices a = layout_of(saved[0]);
  const Array u = columns_of(saved[1], 0, a.shorter());
  const Array& s = saved[2];
  const Array vh = rows_of(saved[3], a.shorter());
  if (!is_given(gradients[0]) && !is_given(gradients[2]))
    return {matmul(u * as_row(gradients[1]), vh)};

  const Array v = adjoint(vh);
  const Array of_u = leading_columns(gradients[0], a.shorter());
  const Array of_v = leading_columns(adjoint(gradients[2]), a.shorter());
  const Array left = matmul(adjoint(u), of_u);
  const Array right = matmul(vh, of_v);
  Array on_diagonal = gradients[1];
  if (is_complex(a.dtype)) {
    check_phases(phase_slopes(u, of_u) + phase_slopes(v, of_v), lengths(of_u) + lengths(of_v));
    on_diagonal = complex(on_diagonal, phase_slopes(u, of_u) / s);
  }
  const Array numerators =
      (left - adjoint(left)) * as_row(s) + as_column(s) * (right - adjoint(right));
  Array front = matmul(u, over_gaps(numerators, square(s), on_diagonal));
  if (a.rows > a.columns && is_given(gradients[0]))
    front = front + (of_u - matmul(u, left)) / as_row(s);
  const Array whole = matmul(front, vh);
  if (a.rows >= a.columns || !is_given(gradients[2])) return {whole};
  return {whole + matmul(u / as_row(s), adjoint(of_v - matmul(v, right)))};
}

Gradients qr(Arrays gradients, Arrays saved) {
  const Array& x = saved[0];
  const Matrices a = layout_of(x);
  const bool has_q = gradients.size() == 2;
  const Array q = has_q ? columns_of(saved[1], 0, a.shorter()) : linalg::qr(x).q;
  const Array of_q = has_q ? leading_columns(gradients[0], a.shorter()) : zeros_like(q);
  const Array r = rows_of(saved.back(), a.shorter());
  const Array of_r = rows_of(gradients.back(), a.shorter());
  if (a.rows >= a.columns) return {through_qr(of_q, of_r, q, r)};
  // The leading square decides Q, and the rest of R is the rest of the matrix in that basis.
  const Array of_rest = columns_of(of_r, a.rows, a.columns - a.rows);
  const Array rest = columns_of(x, a.rows, a.columns - a.rows);
  const Array of_square = through_qr(of_q + matmul(rest, adjoint(of_rest)),
                                     columns_of(of_r, 0, a.rows), q, columns_of(r, 0, a.rows));
  return {concat({of_square, matmul(q, of_rest)}, -1)};
}

}  // namespace brazen::linalg::rules
