// Ops that repeat elements or whole arrays.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen {

// Each element along the axis, or of the flattened array, several times in a row. `counts` is one
// integer, or an array with one for each element, which is evaluated.
Array repeat(const Operand& x, const Operand& counts, std::optional<std::int64_t> axis = {});

// The whole array, so many times along each axis. The two are aligned at their last axes.
Array tile(const Operand& x, const Shape& counts);

}  // namespace brazen
