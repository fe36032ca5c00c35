#include "ops/packed_product.h"

#include <utility>
#include <vector>

#include "ops/extremes.h"
#include "ops/operators.h"
#include "ops/placing.h"

namespace brazen {

void check_range(const Operand& values, std::int64_t lowest, std::int64_t highest) {
  if (is_inexact(values.dtype())) fail<TypeError>("needs integers, got {}", name(values.dtype()));
  if (values.ndim() == 0) fail<ValueError>("needs an array with an axis to pack along");
  if (values.array().size() == 0) return;
  const auto [least, most] = extremes(values.array());
  if (least.integer() < lowest || most.integer() > highest) {
    fail<ValueError>("the values must be from {} to {}, but are from {} to {}", lowest, highest,
                     to_string(least), to_string(most));
  }
}

Array in_words(const Array& values, std::int64_t per_word, std::int64_t multiple) {
  const int last = values.ndim() - 1;
  const Array padded =
      pad_axis(values, last, 0, (multiple - values.shape()[last] % multiple) % multiple);
  Shape shape = padded.shape();
  shape[last] /= per_word;
  shape.push_back(per_word);
  return Array(nodes::reshape(padded.share_node(), shape));
}

void check_inner_sizes(std::int64_t of_activations, std::int64_t of_weights) {
  if (of_activations != of_weights) {
    fail<ValueError>("the activations have an inner size of {}, but the weights of {}",
                     of_activations, of_weights);
  }
}

Array PackedProduct::record(const ProductTypes& types, const std::optional<Array>& bias) const {
  const std::int64_t columns = right.shape()[0];
  Shape shape(std::span(left.shape().begin(), left.shape().end() - left_axes));
  Shape matrix = {shape.element_count()};
  for (int axis = shape.rank(); axis < left.ndim(); ++axis) matrix.push_back(left.shape()[axis]);
  shape.push_back(columns);
  const NodeRef rows = nodes::reshape(left.share_node(), matrix);
  return with_bias_and_cast(types, bias, columns, [&](DType dtype, const NodeRef& added) {
    if (depth == 0) {
      return Array(added ? nodes::broadcast(nodes::cast(added, dtype), shape)
                         : nodes::filled(shape, 0, dtype));
    }
    std::vector<Node*> operands = {rows.get(), right.node()};
    if (scales) operands.push_back(scales->node());
    if (added) operands.push_back(added.get());
    return Array(nodes::reshape(make_node(Op::packed_matmul, dtype, {matrix[0], columns}, operands,
                                          {.axis = std::to_underlying(packing), .step = depth}),
                                shape));
  });
}

}  // namespace brazen
