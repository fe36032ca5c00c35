#include <algorithm>
#include <limits>

#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/linalg_products.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/recording.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen {
namespace {

// A strided slice of the two axes as one. If they are neighbours, that is a view.
NodeRef diagonal_of(const Operand& x, std::int64_t offset, std::int64_t row_axis,
                    std::int64_t column_axis) {
  if (x.ndim() < 2) fail<ValueError>("needs at least 2 axes, got shape {}", to_string(x.shape()));
  const int down = checked_axis(row_axis, x.ndim());
  const int across = checked_axis(column_axis, x.ndim());
  if (down == across) fail<ValueError>("the two axes must differ, but both are {}", down);
  const std::int64_t rows = x.shape()[down];
  const std::int64_t columns = x.shape()[across];
  offset = std::clamp(offset, -rows, columns);
  const std::int64_t top = std::max<std::int64_t>(-offset, 0);
  const std::int64_t left = std::max<std::int64_t>(offset, 0);
  const std::int64_t count = std::min(rows - top, columns - left);
  const std::int64_t row_step = down < across ? columns : 1;
  const std::int64_t column_step = down < across ? 1 : rows;

  const auto [first, second] = std::minmax(down, across);
  Shape side_by_side;
  Shape merged;
  Shape to_end;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (axis == second) continue;
    side_by_side.push_back(axis);
    axis == first ? side_by_side.push_back(second) : to_end.push_back(merged.rank());
    merged.push_back(axis == first ? rows * columns : x.shape()[axis]);
  }
  to_end.push_back(first);
  const NodeRef flat = nodes::reshape(nodes::permute(x.node(), side_by_side), merged);
  const std::int64_t start = count == 0 ? 0 : top * row_step + left * column_step;
  const std::int64_t step = count <= 1 ? 1 : row_step + column_step;
  return nodes::permute(nodes::slice(flat, first, start, step, count), to_end);
}

}  // namespace

Array diagonal(const Operand& x, std::int64_t offset, std::int64_t row_axis,
               std::int64_t column_axis) {
  const Recording recording("diagonal", x.site());
  const NodeRef node = diagonal_of(x, offset, row_axis, column_axis);
  const Array view = Array::view_of(x.array(), node);
  return recording.finish(broadcast_to(view, view.shape()));
}

Array trace(const Operand& x, std::int64_t offset, std::int64_t row_axis, std::int64_t column_axis,
            std::optional<DType> dtype) {
  const Recording recording("trace", x.site(),
                            dtype ? amp::Rule::untouched : amp::Rule::accumulating);
  return recording.finish(
      sum(Array(diagonal_of(x, offset, row_axis, column_axis)), -1, false, dtype), x);
}

Array diag(const Operand& x, std::int64_t offset) {
  const Recording recording("diag", x.site());
  if (x.ndim() == 2) return recording.finish(diagonal(x, offset));
  if (x.ndim() != 1) fail<ValueError>("needs 1 or 2 axes, got shape {}", to_string(x.shape()));
  constexpr std::int64_t kFarthest = std::numeric_limits<std::int32_t>::max();
  if (offset < -kFarthest || offset > kFarthest)
    fail<ValueError>("an offset of {} makes too large a matrix", offset);
  const std::int64_t order = x.shape()[0] + std::abs(offset);
  const std::int64_t left = std::max<std::int64_t>(offset, 0);
  const Array row = pad_axis(x.array(), 0, left, std::abs(offset) - left);
  return recording.finish(where(eye(order, order, offset, DType::boolean), row, false));
}

}  // namespace brazen
