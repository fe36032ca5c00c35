// Solutions, inverses, determinants and powers.
#include <array>

#include "kernels/cpu/linalg/linalg.h"
#include "ops/creation.h"
#include "ops/elementwise.h"
#include "ops/linalg.h"
#include "ops/linalg/matrix_op.h"
#include "ops/linalg/rules.h"
#include "ops/matmul.h"
#include "ops/promotion.h"
#include "ops/views.h"

namespace brazen::linalg {
namespace {

// The two have the same batch.
Array solve_each(const MatrixOp& op, const Array& x, const Array& right) {
  const std::array inputs = {x, right};
  const Matrices a = layout_of(x);
  const std::int64_t columns = layout_of(right).columns;
  const std::vector<Array> results = op.record(
      Timing::at_call, inputs, {{a.dtype, right.shape()}},
      [=](const RoutineCall& call) {
        cpu::solve(a, call.inputs[0], call.inputs[1], columns, call.outputs[0]);
      },
      [=](const GpuMatrices& gpu, const RoutineCall& call) {
        gpu.solve(call.inputs[1], columns, call.outputs[0]);
      });
  return differentiable(results, inputs, rules::solve)[0];
}

Array solve_broadcast(const MatrixOp& op, const Array& right) {
  const Array& x = op.input();
  const Shape batch = broadcast_shapes(batch_of(x.shape()), batch_of(right.shape()));
  const std::int64_t order = op.rows();
  const std::int64_t columns = layout_of(right).columns;
  const auto over_batch = [&](const Array& each, std::int64_t width) {
    return Array(nodes::broadcast(each.share_node(), extended(batch, {order, width})));
  };
  const std::int64_t count = batch.element_count();
  if (count <= 1 || layout_of(x).count != 1)
    return solve_each(op, over_batch(x, order), over_batch(right, columns));
  // One matrix is factored once, for all the right sides next to each other.
  const Array sides = swapaxes(reshape(right, {count, order, columns}), 0, 1);
  const Array solutions =
      solve_each(op, reshape(x, {order, order}), reshape(sides, {order, count * columns}));
  const Array apart = swapaxes(reshape(solutions, {order, count, columns}), 0, 1);
  return Array(nodes::reshape(apart.share_node(), extended(batch, {order, columns})));
}

}  // namespace

Array solve(const Operand& a, const Operand& b) {
  const MatrixOp op("solve", a, Form::square, result_type(a, b));
  if (b.ndim() == 0 || b.shape()[std::max(b.ndim() - 2, 0)] != op.rows()) {
    fail<ValueError>(
        "for shape {0}, the right side must have shape ({1},) or (..., {1}, K), got {2}",
        to_string(a.shape()), op.rows(), to_string(b.shape()));
  }
  if (b.ndim() > 1) return op.finish(solve_broadcast(op, op.converted(b)));
  const Array column(nodes::reshape(op.converted(b).share_node(), {op.rows(), 1}));
  return op.finish(Array(nodes::reshape(solve_broadcast(op, column).share_node(),
                                        op.each(op.dtype(), {op.rows()}).shape)));
}

Array inv(const Operand& x) {
  const MatrixOp op("inv", x, Form::square);
  const Matrices a = layout_of(op.input());
  const std::vector<Array> results = op.record(
      Timing::at_call, {&op.input(), 1}, {{a.dtype, x.shape()}},
      [=](const RoutineCall& call) {
        cpu::solve(a, call.inputs[0], nullptr, a.rows, call.outputs[0]);
      },
      [=](const GpuMatrices& gpu, const RoutineCall& call) {
        gpu.solve(nullptr, a.rows, call.outputs[0]);
      });
  return op.finish(differentiable(results, {&op.input(), 1}, rules::inv)[0]);
}

Array det(const Operand& x) {
  const MatrixOp op("det", x, Form::square);
  const Matrices a = layout_of(op.input());
  const std::vector<Array> results = op.record(
      Timing::lazy, {&op.input(), 1}, {op.each(a.dtype, {})},
      [=](const RoutineCall& call) { cpu::determinants(a, call.inputs[0], call.outputs[0]); },
      [](const GpuMatrices& gpu, const RoutineCall& call) {
        gpu.determinants(call.outputs[0], nullptr);
      });
  return op.finish(differentiable(results, {&op.input(), 1}, rules::det)[0]);
}

Slogdet slogdet(const Operand& x) {
  const MatrixOp op("slogdet", x, Form::square);
  const Matrices a = layout_of(op.input());
  const std::vector<Array> computed = op.record(
      Timing::lazy, {&op.input(), 1}, {op.each(a.dtype, {}), op.each(part_type(a.dtype), {})},
      [=](const RoutineCall& call) {
        cpu::log_determinants(a, call.inputs[0], call.outputs[0], call.outputs[1]);
      },
      [](const GpuMatrices& gpu, const RoutineCall& call) {
        gpu.determinants(call.outputs[0], call.outputs[1]);
      });
  const std::vector<Array> results = differentiable(computed, {&op.input(), 1}, rules::slogdet);
  return {op.finish(results[0]), op.finish(results[1])};
}

Array matrix_power(const Operand& x, std::int64_t n) {
  const Recording recording("matrix_power", x.site());
  check_matrices(x, Form::square);
  if (n == 0) {
    const Array identity = full(x.shape(), eye(x.shape()[x.ndim() - 1], {}, 0, x.dtype()));
    return recording.finish(nodes::beside(identity.share_node(), *x.node()));
  }
  Array square = n < 0 ? inv(x) : astype(x, widen_half(x.dtype()));
  std::optional<Array> product;
  const auto count = static_cast<std::uint64_t>(n);
  for (std::uint64_t rest = n < 0 ? -count : count; rest != 0; rest /= 2) {
    if (rest % 2 != 0) product = product ? matmul(*product, square) : square;
    if (rest > 1) square = matmul(square, square);
  }
  return recording.finish(n < 0 ? *product : astype(*product, x.dtype()));
}

}  // namespace brazen::linalg
