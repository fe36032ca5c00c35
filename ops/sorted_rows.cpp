#include "ops/sorted_rows.h"

#include <array>
#include <utility>

#include "ops/custom.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/views.h"

namespace brazen {

void check_ordered(DType dtype) {
  if (is_complex(dtype)) {
    fail<TypeError>("{} has no order; take abs, real or imag first", name(dtype));
  }
}

namespace rows {
namespace {

std::int64_t length_of(const Shape& shape) { return shape[shape.rank() - 1]; }

Shape with_length(Shape shape, std::int64_t length) {
  shape[shape.rank() - 1] = length;
  return shape;
}

SortLayout layout_of(const Array& x, Direction direction) {
  check_ordered(x.dtype());
  return {KeyCoding(x.dtype(), direction), with_length(x.shape(), 1).element_count(),
          length_of(x.shape())};
}

// From positions in the rows of `shape` to positions in the whole.
Array flat_positions(const Shape& shape, const Array& positions) {
  if (shape.rank() == 1) return positions;
  const Shape column = with_length(shape, 1);
  const Array numbers(nodes::reshape(nodes::iota(column.element_count()), column));
  return numbers * length_of(shape) + positions;
}

// Zeros of `shape`, with the values put at the positions.
Array spread(const Shape& shape, const Array& values, const Array& positions, Put kind) {
  const NodeRef zeros = nodes::filled(shape, 0, values.dtype());
  if (values.size() == 0) return Array(nodes::beside(zeros, *values.node()));
  return Array(put(zeros, reshape(values, {-1}), {.shape = {values.size()}, .strides = {0}}, kind,
                   reshape(flat_positions(shape, positions), {-1})));
}

// `rule` finds the positions again, so an op that is never differentiated does not pay for them.
template <class Rule>
Array differentiable(const Array& result, std::span<const Array> x_and_others, Rule rule) {
  if (!is_float(result.dtype())) return result;
  return with_gradient({&result, 1}, x_and_others.first(1), x_and_others,
                       [=](std::span<const Array> gradients, std::span<const Array> saved) {
                         return std::vector<std::optional<Array>>{rule(gradients[0], saved)};
                       })
      .front();
}

}  // namespace

Array sort(const Array& x, Direction direction, std::vector<std::int64_t> ranks) {
  const bool is_whole = ranks.empty();
  const Array result =
      record_sorting(is_whole ? "sort" : "partition", {&x, 1}, {x.dtype(), x.shape()},
                     [layout = layout_of(x, direction), ranks = std::move(ranks)](
                         const auto& kernels, const RoutineCall& call) {
                       kernels.sort(call.outputs[0], call.inputs[0], layout, ranks);
                     });
  const std::array both = {x, result};
  return differentiable(result, std::span(both).first(is_whole ? 1 : 2),
                        [=](const Array& gradient, std::span<const Array> saved) {
                          // A partition and its source match element by element once both are
                          // sorted.
                          return write_at(
                              is_whole ? gradient : read_at(gradient, argsort(saved[1], direction)),
                              argsort(saved[0], direction));
                        });
}

Array argsort(const Array& x, Direction direction, std::vector<std::int64_t> ranks) {
  const std::string_view name = ranks.empty() ? "argsort" : "argpartition";
  return record_sorting(name, {&x, 1}, {DType::int64, x.shape()},
                        [layout = layout_of(x, direction), ranks = std::move(ranks)](
                            const auto& kernels, const RoutineCall& call) {
                          kernels.argsort(call.output<std::int64_t>(0), call.inputs[0], layout,
                                          ranks);
                        });
}

Array first_positions(const Array& x, Direction direction, std::int64_t count) {
  const SortLayout layout = layout_of(x, direction);
  return record_sorting("topk", {&x, 1}, {DType::int64, with_length(x.shape(), count)},
                        [=](const auto& kernels, const RoutineCall& call) {
                          kernels.first_positions(call.output<std::int64_t>(0), call.inputs[0],
                                                  layout, count);
                        });
}

Array pick(const Array& x, const Array& ranks) {
  const SortLayout layout = layout_of(x, Direction::ascending);
  const std::int64_t count = length_of(ranks.shape());
  const bool differs_by_row = ranks.ndim() > 1;
  const std::array inputs = {x, ranks};
  const Array result =
      record_sorting("select", inputs, {x.dtype(), with_length(x.shape(), count)},
                     [=](const auto& kernels, const RoutineCall& call) {
                       kernels.pick(call.outputs[0], call.inputs[0], layout,
                                    {call.input<std::int64_t>(1), count, differs_by_row});
                     });
  return differentiable(result, inputs, [](const Array& gradient, std::span<const Array> saved) {
    const Array positions = read_at(argsort(saved[0], Direction::ascending), saved[1]);
    return add_at(saved[0].shape(), astype(gradient, widen_half(gradient.dtype())), positions);
  });
}

Array read_at(const Array& x, const Array& positions) {
  return Array(
      nodes::take(x.share_node(), flat_positions(x.shape(), positions).share_node(), 0, x.ndim()));
}

Array write_at(const Array& values, const Array& positions) {
  return spread(values.shape(), values, positions, Put::window);
}

Array add_at(const Shape& shape, const Array& values, const Array& positions) {
  return spread(shape, values, positions, Put::add);
}

}  // namespace rows
}  // namespace brazen
