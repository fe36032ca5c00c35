#include "ops/sets.h"

#include <array>
#include <utility>

#include "ops/complex.h"
#include "ops/cumulative.h"
#include "ops/index_arrays.h"
#include "ops/joining.h"
#include "ops/operators.h"
#include "ops/placing.h"
#include "ops/recording.h"
#include "ops/reductions.h"
#include "ops/sorted_rows.h"
#include "ops/views.h"

namespace brazen {
namespace {

// An item is an element of an array with one axis, or else a row of one with two.
Array items_at(const Array& items, const Array& positions) {
  return Array(nodes::take(items.share_node(), positions.share_node(), 0, 1));
}

// Stable sorts by each part in turn, from the one that matters least.
Array order_of(const Array& items) {
  std::optional<Array> order;
  const auto sort_by = [&](const Array& keys) {
    const Array step = rows::argsort(order ? items_at(keys, *order) : keys, Direction::ascending);
    order = order ? items_at(*order, step) : step;
  };
  const auto sort_by_column = [&](const Array& column) {
    if (!is_complex(column.dtype())) return sort_by(column);
    for (const Array& keys : {imag(column), real(column), isnan(column)}) sort_by(keys);
  };
  if (items.ndim() == 1) sort_by_column(items);
  for (std::int64_t column = items.ndim() == 1 ? 0 : items.shape()[1]; column-- > 0;) {
    sort_by_column(reshape(part(items, 1, column, 1), {-1}));
  }
  return order ? *order : Array(nodes::beside(nodes::iota(items.shape()[0]), *items.node()));
}

// Whether each of the sorted items differs from the one before it.
Array starts_of(const Array& sorted, bool equal_nan) {
  const std::int64_t count = sorted.shape()[0];
  if (count <= 1)
    return Array(nodes::beside(nodes::filled({count}, 1, DType::boolean), *sorted.node()));
  const Array before = part(sorted, 0, 0, count - 1);
  Array differs = part(sorted, 0, 1, count - 1) != before;
  if (sorted.ndim() == 2) {
    differs = any(differs, 1);
  } else if (equal_nan && is_inexact(sorted.dtype())) {
    differs = differs & !isnan(before);
  }
  return pad_axis(differs, 0, 1, 0, 1);
}

Unique unique_items(const Array& items, const UniqueOptions& options) {
  const bool needs_order =
      options.indices || options.inverse || items.ndim() == 2 || is_complex(items.dtype());
  const std::optional<Array> order = needs_order ? std::optional(order_of(items)) : std::nullopt;
  const Array sorted = order ? items_at(items, *order) : rows::sort(items, Direction::ascending);
  const Array starts = starts_of(sorted, options.equal_nan);
  // Stored together, or each later use would sort or gather again.
  sync(std::array{order.value_or(sorted), sorted, starts}, Wait::no);
  const Array firsts = set_positions(starts);
  Unique result{items_at(sorted, firsts)};
  if (options.indices) result.indices = items_at(*order, firsts);
  if (options.inverse) result.inverse = rows::write_at(cumulative_sum(starts) - 1, *order);
  if (options.counts) {
    const Array bounds = pad(firsts, {{.after = 1}}, items.shape()[0]);
    result.counts = part(bounds, 0, 1, firsts.size()) - firsts;
  }
  return result;
}

Unique unique_elements(const Operand& x, const UniqueOptions& options) {
  Unique result = unique_items(Array(nodes::flatten(x.node())), options);
  if (result.inverse) result.inverse = reshape(*result.inverse, x.shape());
  return result;
}

Unique unique_slices(const Operand& x, int axis, const UniqueOptions& options) {
  const Array slices = moveaxis(x, axis, 0);
  Shape shape = slices.shape();
  const std::int64_t count = std::exchange(shape[0], 1);
  Unique result = unique_items(reshape(slices, {count, shape.element_count()}), options);
  shape[0] = result.values.shape()[0];
  result.values = moveaxis(reshape(result.values, shape), 0, axis);
  return result;
}

}  // namespace

Unique unique(const Operand& x, const UniqueOptions& options) {
  const Recording recording("unique", x.site());
  const int axis = options.axis ? checked_axis(*options.axis, x.ndim()) : 0;
  Unique result =
      options.axis && x.ndim() > 1 ? unique_slices(x, axis, options) : unique_elements(x, options);
  result.values = recording.finish(result.values.share_node());
  for (std::optional<Array>* each : {&result.indices, &result.inverse, &result.counts}) {
    if (*each) *each = recording.finish((*each)->share_node());
  }
  return result;
}

}  // namespace brazen
