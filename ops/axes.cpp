#include "ops/axes.h"

#include "ops/recording.h"

namespace brazen {

int checked_axis(std::int64_t axis, int rank) {
  if (rank == 0) fail<AxisError>("axis {} is out of range: a 0-d array has no axes", axis);
  if (axis < -rank || axis >= rank) {
    fail<AxisError>("axis {} is out of range for a {}-d array; use {} to {}", axis, rank, -rank,
                    rank - 1);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

AxisSet Axes::as_set(int rank) const {
  if (all_) return {(1ULL << rank) - 1};
  AxisSet set;
  for (const std::int64_t given : list_) {
    const int axis = checked_axis(given, rank);
    if (set[axis]) fail<ValueError>("axis {} is repeated in {}", axis, to_string(list_));
    set[axis] = true;
  }
  return set;
}

Shape Axes::in_order(int rank) const {
  const auto count = static_cast<int>(as_set(rank).count());
  Shape axes;
  for (int position = 0; position < count; ++position) {
    axes.push_back(all_ ? position : checked_axis(list_[position], rank));
  }
  return axes;
}

}  // namespace brazen
