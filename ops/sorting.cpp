#include "ops/sorting.h"

#include <algorithm>
#include <vector>

#include "ops/recording.h"
#include "ops/sorted_rows.h"
#include "ops/views.h"

namespace brazen {
namespace {

// An array with one axis swapped to the end.
class Lanes {
 public:
  Lanes(const Operand& x, std::optional<std::int64_t> axis)
      : axis_(axis ? checked_axis(*axis, x.ndim()) : 0),
        rows_(swapped(Array(axis ? x.node() : nodes::flatten(x.node())))) {}

  const Array& rows() const { return rows_; }
  std::int64_t length() const { return rows_.shape()[rows_.ndim() - 1]; }
  // It undoes itself. The result is no view.
  Array swapped(const Array& x) const {
    return axis_ == x.ndim() - 1 ? x : Array(swapaxes(x, axis_, -1).share_node());
  }

 private:
  int axis_;
  Array rows_;
};

using RowOrder = decltype(rows::sort);

Array sorted(std::string_view name, RowOrder& order, const Operand& x,
             std::optional<std::int64_t> axis, bool descending) {
  const Recording recording(name, x.site());
  const Lanes lanes(x, axis);
  const Direction direction = descending ? Direction::descending : Direction::ascending;
  return recording.finish(lanes.swapped(order(lanes.rows(), direction, {})));
}

Array partitioned(std::string_view name, RowOrder& order, const Operand& x,
                  std::span<const std::int64_t> given, std::optional<std::int64_t> axis) {
  const Recording recording(name, x.site());
  const Lanes lanes(x, axis);
  const std::int64_t length = lanes.length();
  std::vector<std::int64_t> ranks;
  for (const std::int64_t rank : given) {
    if (length > 0 && (rank < -length || rank >= length)) {
      fail<ValueError>("kth is {}, which is out of range for an axis of extent {}", rank, length);
    }
    ranks.push_back(rank < 0 ? rank + length : rank);
  }
  std::ranges::sort(ranks);
  return recording.finish(lanes.swapped(order(lanes.rows(), Direction::ascending, ranks)));
}

}  // namespace

Array sort(const Operand& x, std::optional<std::int64_t> axis, bool descending) {
  return sorted("sort", rows::sort, x, axis, descending);
}

Array argsort(const Operand& x, std::optional<std::int64_t> axis, bool descending) {
  return sorted("argsort", rows::argsort, x, axis, descending);
}

Array partition(const Operand& x, std::span<const std::int64_t> ranks,
                std::optional<std::int64_t> axis) {
  return partitioned("partition", rows::sort, x, ranks, axis);
}

Array argpartition(const Operand& x, std::span<const std::int64_t> ranks,
                   std::optional<std::int64_t> axis) {
  return partitioned("argpartition", rows::argsort, x, ranks, axis);
}

TopK topk(const Operand& x, std::int64_t count, std::int64_t axis, bool largest) {
  const Recording recording("topk", x.site());
  const Lanes lanes(x, axis);
  if (count < 0 || count > lanes.length()) {
    fail<ValueError>("k is {}, but must be from 0 to the extent of the axis, {}", count,
                     lanes.length());
  }
  const Array positions = rows::first_positions(
      lanes.rows(), largest ? Direction::largest_first : Direction::ascending, count);
  return {recording.finish(lanes.swapped(rows::read_at(lanes.rows(), positions))),
          recording.finish(lanes.swapped(positions))};
}

}  // namespace brazen
