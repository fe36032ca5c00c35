// The rules that come from the derivative of an inverse.
#include "kernels/cpu/linalg/linalg.h"
#include "ops/complex.h"
#include "ops/creation.h"
#include "ops/linalg.h"
#include "ops/linalg/matrix_op.h"
#include "ops/linalg/rules.h"
#include "ops/matmul.h"
#include "ops/operators.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::linalg::rules {
namespace {

Array for_each_element(const Array& x) { return expand_dims(x, {-2, -1}); }

// The determinant times the inverse, which a singular matrix has too.
Array adjugate(const Array& x) {
  const MatrixOp op("det", x, Form::square);
  const std::vector<Array> results = op.record(Timing::lazy, {&x, 1}, {{x.dtype(), x.shape()}},
                                               [a = layout_of(x)](const RoutineCall& call) {
                                                 cpu::adjugates(a, call.inputs[0], call.outputs[0]);
                                               });
  return differentiable(results, {&x, 1}, [](Arrays gradients, Arrays saved) -> Gradients {
    const Array inverse = adjoint(linalg::inv(saved[0]));
    const Array weighted = matmul(gradients[0], adjoint(saved[1]));
    const Array total = sum(gradients[0] * conj(saved[1]), {-2, -1}, true);
    return {total * inverse - matmul(inverse, weighted)};
  })[0];
}

// It holds while the rank stays as it is.
Array through_pseudoinverse(const Array& g, const Array& x, const Array& inverse) {
  const Array back = adjoint(inverse);
  const Array turned = adjoint(g);
  const Array left = matmul(turned, matmul(inverse, back));
  const Array right = adjoint(matmul(matmul(g, back), inverse));
  // In the order that makes no square of the longer side.
  return left - matmul(x, matmul(inverse, left)) + right - matmul(right, matmul(inverse, x)) -
         matmul(back, matmul(g, back));
}

Array through_either_pseudoinverse(const Array& g, const Array& x, const Array& inverse) {
  const Matrices a = layout_of(x);
  if (a.rows >= a.columns) return through_pseudoinverse(g, x, inverse);
  return adjoint(through_pseudoinverse(adjoint(g), adjoint(x), adjoint(inverse)));
}

}  // namespace

Array mirrored(const Array& x) {
  const Array columns = arange(layout_of(x).columns);
  const Array rows = expand_dims(columns, 1);
  return where(rows > columns, x, where(rows == columns, real(x), adjoint(x)));
}

Gradients solve(Arrays gradients, Arrays saved) {
  const Array of_right = linalg::solve(adjoint(saved[0]), gradients[0]);
  return {-matmul(of_right, adjoint(saved[2])), of_right};
}

Gradients inv(Arrays gradients, Arrays saved) {
  const Array back = adjoint(saved[1]);
  return {-matmul(back, matmul(gradients[0], back))};
}

Gradients det(Arrays gradients, Arrays saved) {
  return {for_each_element(gradients[0]) * adjoint(adjugate(saved[0]))};
}

Gradients slogdet(Arrays gradients, Arrays saved) {
  const Array& x = saved[0];
  const Array weight = is_complex(x.dtype())
                           ? complex(gradients[1], imag(conj(saved[1]) * gradients[0]))
                           : gradients[1];
  return {for_each_element(weight) * adjoint(linalg::inv(x))};
}

Gradients cholesky(Arrays gradients, Arrays saved) {
  const Array& lower = saved[1];
  const Array inverse = linalg::inv(lower);
  const Array middle = 0.5 * mirrored(matmul(adjoint(lower), gradients[0]));
  return {matmul(adjoint(inverse), matmul(middle, inverse))};
}

Gradients pinv(Arrays gradients, Arrays saved) {
  return {through_either_pseudoinverse(gradients[0], saved[0], saved[1])};
}

Gradients lstsq(Arrays gradients, Arrays saved, double rtol) {
  const Array& x = saved[0];
  const Array inverse = linalg::pinv(x, rtol);
  Array of_matrix =
      through_either_pseudoinverse(matmul(gradients[0], adjoint(saved[1])), x, inverse);
  if (is_given(gradients[1])) of_matrix = of_matrix + *svd(gradients.subspan(1, 1), saved)[0];
  return {of_matrix, matmul(adjoint(inverse), gradients[0])};
}

}  // namespace brazen::linalg::rules
