// Questions about a stored bool array, whose bytes are 0 or 1.
#pragma once

#include <cstdint>
#include <span>

namespace brazen::cpu {

using Mask = std::span<const std::uint8_t>;

// It stops at the first that it finds.
bool contains(Mask mask, bool value);

std::int64_t count_set(Mask mask);

// `positions` has room for exactly the `count` elements that are set.
void nonzero(std::int64_t* positions, std::int64_t count, Mask mask);

}  // namespace brazen::cpu
