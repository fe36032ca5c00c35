// Putting elements in order along an axis or, with std::nullopt, in the flattened array.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ops/operand.h"

namespace brazen {

// Equal elements, such as the two zeros, keep their order. NaN comes last in both directions.
Array sort(const Operand& x, std::optional<std::int64_t> axis = -1, bool descending = false);
Array argsort(const Operand& x, std::optional<std::int64_t> axis = -1, bool descending = false);

// Each of `ranks` holds what a sort would put there, with nothing greater before it and nothing
// less after it. Negative ones count from the end.
Array partition(const Operand& x, std::span<const std::int64_t> ranks,
                std::optional<std::int64_t> axis = -1);
Array argpartition(const Operand& x, std::span<const std::int64_t> ranks,
                   std::optional<std::int64_t> axis = -1);

struct TopK {
  Array values;
  Array indices;
};

// The `count` largest or smallest, from the most extreme on. NaN is the largest value, and of equal
// elements the first comes first.
TopK topk(const Operand& x, std::int64_t count, std::int64_t axis = -1, bool largest = true);

}  // namespace brazen
