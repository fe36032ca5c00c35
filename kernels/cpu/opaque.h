// The CPU kernels that are compiled with the library: they only move and combine elements.
#pragma once

#include <cstdint>

#include "kernels/layouts.h"

namespace brazen::cpu {

void put(void* target, const void* values, const PutLayout& layout);

// From first to last, as NumPy does.
void scan(void* result, const void* values, const ScanLayout& layout);

// `positions` has room for exactly the `count` bytes of the mask that are set.
void nonzero(std::int64_t* positions, std::int64_t count, const std::uint8_t* mask,
             std::int64_t mask_length);

}  // namespace brazen::cpu
