// Integers as vectors. One that is negative or too large throws IndexError: at once, unless only a
// GPU has it.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen::nn {

// The rows of a table. The row `padding_index` gets no gradient.
Array embedding(const Operand& indices, const Array& table,
                std::optional<std::int64_t> padding_index = {});

// int64, along a new last axis. Without a count it evaluates the labels, to find the largest.
Array one_hot(const Operand& labels, std::optional<std::int64_t> class_count = {});

}  // namespace brazen::nn
