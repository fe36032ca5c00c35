// Small composites that belong to no family of ops.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

// Each element less the one before it, `order` times over; for bool, whether they differ. `before`
// and `after` are joined to the ends first, and a 0-d one is broadcast.
Array diff(const Operand& x, std::int64_t order = 1, std::int64_t axis = -1,
           const std::optional<Operand>& before = {}, const std::optional<Operand>& after = {});

// As int64.
Array count_nonzero(const Operand& x, const Axes& axes = {}, bool keepdims = false);

// To a multiple of 10 to the power of -decimals, with ties to even.
Array round(const Operand& x, std::int64_t decimals);

}  // namespace brazen
