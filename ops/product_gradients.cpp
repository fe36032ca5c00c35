// The rules of GradientRule for products, whose gradients are products again.
#include <algorithm>
#include <string>

#include "core/product_settings.h"
#include "ops/gradient_rules.h"
#include "ops/matmul.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/quant.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen {
namespace {

// The gradient of a factor of this shape, less its batch axes of extent 1.
Array summed_over_batch(const Array& gradient, const Array& other, const Shape& shape, int slot) {
  const std::string batch = std::string("ABCDEFGHIJKLMNOP").substr(0, gradient.ndim() - 2);
  const auto last = [&](int rank) { return batch.substr(gradient.ndim() - rank); };
  std::string kept;
  for (int axis = 0; axis + 2 < shape.rank(); ++axis) {
    if (shape[axis] != 1) kept += last(shape.rank())[axis];
  }
  return einsum(batch + "ij," + last(other.ndim()) + (slot == 0 ? "kj->" : "ik->") + kept +
                    (slot == 0 ? "ik" : "kj"),
                {gradient, other});
}

}  // namespace

Array GradientRule::of_product(int slot) {
  const bool is_scaled = node_.op == Op::packed_matmul;  // the only packing that gives floats
  if (slot < (is_scaled ? 3 : 2)) {
    return is_scaled                ? of_scaled_matmul(slot)
           : node_.op == Op::matmul ? of_matmul(slot)
                                    : of_convolution(slot);
  }
  const bool is_first =
      node_.op == Op::convolution && !ConvolutionSettings::of(node_.attributes).has_channels_last;
  Shape axes;
  for (int axis = 0; axis < gradient_.ndim(); ++axis) {
    if (axis != (is_first ? 1 : gradient_.ndim() - 1)) axes.push_back(axis);
  }
  return sum(gradient_, Axes(axes));
}

Array GradientRule::of_matmul(int slot) {
  const FlagScope scope;
  flags().allow_tf32 = node_.attributes.start != 0;
  const Array other(ancestry_.value(receiver(1 - slot)));
  const DType result = operand(slot).dtype;
  const Array& left = slot == 0 ? gradient_ : other;
  const Array& right = slot == 0 ? other : gradient_;
  if (const Shape& shape = operand(slot).shape;
      !std::equal(shape.begin(), shape.end() - 2, node_.shape.begin(), node_.shape.end() - 2)) {
    return reshape(summed_over_batch(gradient_, other, shape, slot), shape);
  }
  if (operand(slot).op != Op::permute) {
    return matmul(left, right,
                  {.transpose_a = slot == 1, .transpose_b = slot == 0, .out_dtype = result});
  }
  // The transpose of `x @ w.T` then cancels, and w's gradient is written as w lies in memory.
  return matrix_transpose(matmul(
      right, left, {.transpose_a = slot == 1, .transpose_b = slot == 0, .out_dtype = result}));
}

Array GradientRule::of_scaled_matmul(int slot) {
  const quant::Weights weights{input(1), input(2)};
  if (slot == 0) return matmul(gradient_, quant::dequantize(weights));
  const Shape& scales = weights.scales.shape();
  const Array values =
      quant::dequantize({weights.values, Array(nodes::filled(scales, 1, DType::float32))});
  const Array of_weights = matmul(gradient_, input(0), {.transpose_a = true});
  return sum(reshape(of_weights * values, {scales[0], scales[1], -1}), -1);
}

// The sum of an output times the convolution of an input with weights is linear in each of the
// three, and each kind is its derivative by one of them.
Array GradientRule::of_convolution(int slot) {
  using enum ConvolutionKind;
  ConvolutionSettings settings = ConvolutionSettings::of(node_.attributes);
  const auto sides = [](ConvolutionKind kind) {
    return std::array{kind == input_gradient ? output : input_gradient,
                      kind == weight_gradient ? output : weight_gradient};
  };
  const ConvolutionKind own = std::exchange(settings.kind, sides(settings.kind)[slot]);
  const Array other(ancestry_.value(receiver(1 - slot)));
  const DType dtype = promote_types(gradient_.dtype(), other.dtype());
  const auto side = [&](int which) {
    return nodes::convert(sides(settings.kind)[which] == own ? gradient_ : other, dtype);
  };
  return Array(make_node(Op::convolution, dtype, operand(slot).shape,
                         {side(0).get(), side(1).get()}, settings.attributes()));
}

}  // namespace brazen
