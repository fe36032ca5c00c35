// Counting elements by bin. Counts are int64; weights are added in their order, in float64.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "ops/operand.h"

namespace brazen {

// How often each of 0, 1, 2 and so on occurs in `x`, which has one axis. It evaluates `x`.
Array bincount(const Operand& x, const std::optional<Operand>& weights = {},
               std::int64_t min_length = 0);

struct Histogram {
  Array counts;
  Array edges;
};

// A bin has its lesser edge, and the last has both. Other elements, such as NaN, are left out. With
// `density`, the result is a float that integrates to 1. It evaluates the edges.
Histogram histogram(const Operand& x, const Array& edges,
                    const std::optional<Operand>& weights = {}, bool density = false);
// Bins of one width. Without a range it evaluates `x`, to find one.
Histogram histogram(const Operand& x, std::int64_t bins = 10,
                    std::optional<std::pair<double, double>> range = {},
                    const std::optional<Operand>& weights = {}, bool density = false);

}  // namespace brazen
