// What depends on where small singular values count as zero.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/linalg/linalg.h"
#include "ops/complex.h"
#include "ops/creation.h"
#include "ops/host.h"
#include "ops/limits.h"
#include "ops/linalg.h"
#include "ops/linalg/matrix_op.h"
#include "ops/linalg/rules.h"
#include "ops/matmul.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::linalg {
namespace {

double usual_rtol(const MatrixOp& op) {
  return static_cast<double>(std::max(op.rows(), op.columns())) *
         float_format(op.dtype()).epsilon();
}

// One for each matrix, to be compared with its singular values.
Array bounds_for(const Array& values, const Operand& given) {
  return expand_dims(Array(nodes::convert(given, values.dtype())), -1);
}

Array are_kept(const MatrixOp& op, const Array& values, const std::optional<Operand>& rtol) {
  const int last = values.ndim() - 1;
  const Array largest = part(values, last, 0, std::min<std::int64_t>(values.shape()[last], 1));
  return values > largest * bounds_for(values, rtol.value_or(usual_rtol(op)));
}

}  // namespace

Array pinv(const Operand& x, const std::optional<Operand>& rtol) {
  const MatrixOp op("pinv", x, Form::any);
  // Each bound has a matrix of its own, and so a gradient of its own.
  const Shape batch = broadcast_shapes(batch_of(x.shape()), rtol ? rtol->shape() : Shape());
  const Array input(
      nodes::broadcast(op.input().share_node(), extended(batch, {op.rows(), op.columns()})));
  const auto [u, s, vh] = svd(op.input(), Basis::reduced);
  const Array scales = expand_dims(where(are_kept(op, s, rtol), 1 / s, 0), -2);
  const Array inverse = op.rows() >= op.columns() ? matmul(adjoint(vh) * scales, adjoint(u))
                                                  : matmul(adjoint(vh), adjoint(u * scales));
  return op.finish(differentiable({&inverse, 1}, {&input, 1}, rules::pinv)[0]);
}

Array matrix_rank(const Operand& x, const std::optional<Operand>& rtol,
                  const std::optional<Operand>& tol) {
  if (x.ndim() < 2) {
    const Recording recording("matrix_rank", x.site());
    return recording.finish(astype(any(x), DType::int64));
  }
  const MatrixOp op("matrix_rank", x, Form::any);
  if (rtol && tol) fail<ValueError>("give rtol or tol, not both");
  const Array values = svdvals(op.input());
  return op.finish(sum(tol ? values > bounds_for(values, *tol) : are_kept(op, values, rtol), -1));
}

Lstsq lstsq(const Operand& a, const Operand& b, std::optional<double> rtol) {
  const MatrixOp op("lstsq", a, Form::any, result_type(a, b));
  if (a.ndim() != 2 || b.ndim() < 1 || b.ndim() > 2 || b.shape()[0] != op.rows()) {
    fail<LinAlgError>("needs shape (M, N) and then (M,) or (M, K), got {} and {}",
                      to_string(a.shape()), to_string(b.shape()));
  }
  if (rtol && std::isnan(*rtol)) fail<ValueError>("the cutoff must be a number, got NaN");
  const Matrices layout = layout_of(op.input());
  const std::int64_t columns = b.ndim() == 1 ? 1 : b.shape()[1];
  // LAPACK takes half of epsilon in place of a bound that is not between 0 and 1.
  const double given = rtol.value_or(usual_rtol(op));
  const double cutoff = given > 0 && given < 1 ? given : float_format(op.dtype()).epsilon() / 2;
  const std::array inputs = {op.input(), reshape(op.converted(b), {layout.rows, columns})};
  const std::vector<Array> computed =
      op.record(Timing::at_call, inputs,
                {op.each(layout.dtype, {layout.columns, columns}),
                 op.each(part_type(layout.dtype), {layout.shorter()}), op.each(DType::int64, {})},
                [=](const RoutineCall& call) {
                  cpu::least_squares(layout, call.inputs[0],
                                     {call.inputs[1], columns, cutoff, call.outputs[0],
                                      call.output<std::int64_t>(2), call.outputs[1]});
                });
  const std::vector<Array> results = differentiable(
      std::span(computed).first(2), inputs, [=](rules::Arrays gradients, rules::Arrays saved) {
        return rules::lstsq(gradients, saved, cutoff);
      });
  const Array& rank = computed[2];
  const Array residuals = layout.rows > layout.columns && item<std::int64_t>(rank) == layout.columns
                              ? sum(squared_magnitude(inputs[1] - matmul(inputs[0], results[0])), 0)
                              : zeros({0}, part_type(layout.dtype));
  const Array solution(b.ndim() == 1 ? nodes::flatten(results[0].share_node())
                                     : results[0].share_node());
  return {op.finish(solution), op.finish(residuals), op.finish(rank), op.finish(results[1])};
}

}  // namespace brazen::linalg
