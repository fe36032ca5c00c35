// Ops that cut an array along an axis. The pieces are views.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/operand.h"

namespace brazen {

// One for each position, without the axis.
std::vector<Array> unstack(const Operand& x, std::int64_t axis = 0);

// The slices between the bounds, which mean what they do in a Slice.
std::vector<Array> split_at(const Operand& x, std::span<const std::int64_t> bounds,
                            std::int64_t axis = 0);
// So many pieces of one length. With array_split, the first few may be longer by one.
std::vector<Array> split(const Operand& x, std::int64_t count, std::int64_t axis = 0);
std::vector<Array> array_split(const Operand& x, std::int64_t count, std::int64_t axis = 0);

// Pieces of these lengths, which add up to the axis.
std::vector<Array> split_lengths(const Operand& x, std::span<const std::int64_t> lengths,
                                 std::int64_t axis = 0);
// Pieces of one length, but for a shorter last one. chunk makes them as short as it can without
// giving more than `count`.
std::vector<Array> split_every(const Operand& x, std::int64_t length, std::int64_t axis = 0);
std::vector<Array> chunk(const Operand& x, std::int64_t count, std::int64_t axis = 0);

}  // namespace brazen
