// Random arrays beyond those of random.h, from the same sequence.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen {

// The parameters broadcast to the shape, or without one decide it. A negative scale throws
// ValueError if it is a scalar, and gives NaN if it is in an array.
Array uniform(const Operand& low, const Operand& high, const std::optional<Shape>& shape = {});
Array normal(const Operand& mean, const Operand& scale, const std::optional<Shape>& shape = {});
Array exponential(const Operand& scale, const std::optional<Shape>& shape = {});

// Positions from 0 to count - 1. `chances` has one for each and adds up to 1; it is evaluated, to
// check that.
Array choice(std::int64_t count, const Shape& shape, bool replace = true,
             const std::optional<Operand>& chances = {}, Site site = Site::here());

}  // namespace brazen
