#include <utility>

#include "kernels/cpu/linalg/linalg.h"
#include "ops/linalg.h"
#include "ops/linalg/matrix_op.h"
#include "ops/linalg/rules.h"

namespace brazen::linalg {
namespace {

Array with_lower(const Array& x, Triangle triangle) {
  return triangle == Triangle::lower ? x : adjoint(x);
}

Vectors vectors_of(Basis basis) {
  return basis == Basis::complete ? Vectors::complete : Vectors::reduced;
}

std::vector<Array> finish_all(const MatrixOp& op, const Array& input,
                              std::span<const Array> computed, GradientFunction rule) {
  std::vector<Array> results = differentiable(computed, {&input, 1}, std::move(rule));
  for (Array& result : results) result = op.finish(result);
  return results;
}

// The values, and then any vectors.
std::vector<ArrayType> eigen_types(const MatrixOp& op, DType values, DType vectors,
                                   Vectors wanted) {
  std::vector<ArrayType> types = {op.each(values, {op.rows()})};
  if (wanted != Vectors::none) types.push_back(op.each(vectors, {op.rows(), op.rows()}));
  return types;
}

void* eigenvectors_of(const RoutineCall& call) {
  return call.outputs.size() > 1 ? call.outputs[1] : nullptr;
}

std::vector<Array> hermitian_eigen(std::string_view name, const Operand& x, Triangle triangle,
                                   Vectors vectors) {
  const MatrixOp op(name, x, Form::square);
  const Array input = with_lower(op.input(), triangle);
  const Matrices a = layout_of(input);
  const std::vector<Array> results = op.record(
      Timing::at_call, {&input, 1}, eigen_types(op, part_type(a.dtype), a.dtype, vectors),
      [=](const RoutineCall& call) {
        cpu::hermitian_eigen(a, call.inputs[0], call.outputs[0], eigenvectors_of(call));
      },
      [](const GpuMatrices& gpu, const RoutineCall& call) {
        gpu.hermitian_eigen(call.outputs[0], eigenvectors_of(call));
      });
  return finish_all(op, input, results, rules::eigh);
}

std::vector<Array> general_eigen(std::string_view name, const Operand& x, Vectors vectors) {
  const MatrixOp op(name, x, Form::square);
  const Matrices a = layout_of(op.input());
  const DType dtype = complex_type(a.dtype);
  const std::vector<Array> results =
      op.record(Timing::at_call, {&op.input(), 1}, eigen_types(op, dtype, dtype, vectors),
                [=](const RoutineCall& call) {
                  cpu::general_eigen(a, call.inputs[0], call.outputs[0], eigenvectors_of(call));
                });
  return finish_all(op, op.input(), results, rules::eig);
}

void* q_of(const RoutineCall& call) { return call.outputs.size() > 1 ? call.outputs[0] : nullptr; }

// Any Q, and then R.
std::vector<Array> reflected(const Operand& x, Vectors vectors) {
  const MatrixOp op("qr", x, Form::any);
  const Matrices a = layout_of(op.input());
  const std::int64_t inner = a.vector_count(vectors, a.rows);
  std::vector<ArrayType> types;
  if (vectors != Vectors::none) types.push_back(op.each(a.dtype, {a.rows, inner}));
  types.push_back(op.each(a.dtype, {inner, a.columns}));
  const std::vector<Array> results = op.record(
      Timing::lazy, {&op.input(), 1}, std::move(types),
      [=](const RoutineCall& call) {
        cpu::qr(a, call.inputs[0], vectors, q_of(call), call.outputs.back());
      },
      [=](const GpuMatrices& gpu, const RoutineCall& call) {
        gpu.qr(vectors, q_of(call), call.outputs.back());
      });
  return finish_all(op, op.input(), results, rules::qr);
}

}  // namespace

Array cholesky(const Operand& x, Triangle triangle) {
  const MatrixOp op("cholesky", x, Form::square);
  const Array input = with_lower(op.input(), triangle);
  const Matrices a = layout_of(input);
  const std::vector<Array> results = op.record(
      Timing::at_call, {&input, 1}, {{a.dtype, x.shape()}},
      [=](const RoutineCall& call) { cpu::cholesky(a, call.inputs[0], call.outputs[0]); },
      [](const GpuMatrices& gpu, const RoutineCall& call) { gpu.cholesky(call.outputs[0]); });
  const Array lower = differentiable(results, {&input, 1}, rules::cholesky)[0];
  return op.finish(Array(with_lower(lower, triangle).share_node()));
}

Eigen eigh(const Operand& x, Triangle triangle) {
  const std::vector<Array> results = hermitian_eigen("eigh", x, triangle, Vectors::complete);
  return {results[0], results[1]};
}

Array eigvalsh(const Operand& x, Triangle triangle) {
  return hermitian_eigen("eigvalsh", x, triangle, Vectors::none)[0];
}

Eigen eig(const Operand& x) {
  const std::vector<Array> results = general_eigen("eig", x, Vectors::complete);
  return {results[0], results[1]};
}

Array eigvals(const Operand& x) { return general_eigen("eigvals", x, Vectors::none)[0]; }

Qr qr(const Operand& x, Basis basis) {
  const std::vector<Array> results = reflected(x, vectors_of(basis));
  return {results[0], results[1]};
}

Array qr_triangle(const Operand& x) { return reflected(x, Vectors::none)[0]; }

Svd svd(const Operand& x, Basis basis) {
  const MatrixOp op("svd", x, Form::any);
  const Matrices a = layout_of(op.input());
  const Vectors vectors = vectors_of(basis);
  const std::vector<Array> computed = op.record(
      Timing::at_call, {&op.input(), 1},
      {op.each(a.dtype, {a.rows, a.vector_count(vectors, a.rows)}),
       op.each(part_type(a.dtype), {a.shorter()}),
       op.each(a.dtype, {a.vector_count(vectors, a.columns), a.columns})},
      [=](const RoutineCall& call) {
        cpu::svd(a, call.inputs[0], vectors, call.outputs[0], call.outputs[1], call.outputs[2]);
      },
      [=](const GpuMatrices& gpu, const RoutineCall& call) {
        gpu.svd(vectors, call.outputs[0], call.outputs[1], call.outputs[2]);
      });
  const std::vector<Array> results = finish_all(op, op.input(), computed, rules::svd);
  return {results[0], results[1], results[2]};
}

Array svdvals(const Operand& x) {
  const MatrixOp op("svdvals", x, Form::any);
  const Matrices a = layout_of(op.input());
  const std::vector<Array> results = op.record(
      Timing::at_call, {&op.input(), 1}, {op.each(part_type(a.dtype), {a.shorter()})},
      [=](const RoutineCall& call) {
        cpu::svd(a, call.inputs[0], Vectors::none, nullptr, call.outputs[0], nullptr);
      },
      [](const GpuMatrices& gpu, const RoutineCall& call) {
        gpu.svd(Vectors::none, nullptr, call.outputs[0], nullptr);
      });
  return finish_all(op, op.input(), results, rules::svd)[0];
}

}  // namespace brazen::linalg
