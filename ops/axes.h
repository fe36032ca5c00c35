// The axes that an op works on. Negative ones count from the end.
#pragma once

#include <bitset>
#include <cstdint>
#include <initializer_list>

#include "core/shape.h"

namespace brazen {

using AxisSet = std::bitset<kMaxRank>;

// Every axis, one axis or a list: Axes(), -1, {0, 2}.
class Axes {
 public:
  Axes() : all_(true) {}
  Axes(std::int64_t axis) { list_.push_back(axis); }  // NOLINT(*-explicit-*)
  Axes(std::initializer_list<std::int64_t> axes) : list_(axes) {}
  explicit Axes(const Shape& axes) : list_(axes) {}

  bool is_all() const { return all_; }
  int count() const { return list_.rank(); }  // unless is_all()

  // These throw AxisError for an axis out of range and ValueError for one given twice.
  AxisSet as_set(int rank) const;
  Shape in_order(int rank) const;

 private:
  Shape list_;
  bool all_ = false;
};

inline const Axes kAllAxes;

// From 0 to rank - 1, or throws AxisError.
int checked_axis(std::int64_t axis, int rank);

}  // namespace brazen
