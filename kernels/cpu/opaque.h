// The CPU kernels that are compiled with the library: they only move and combine elements.
#pragma once

#include <cstdint>

#include "kernels/layouts.h"

namespace brazen::cpu {

void put(void* target, const void* values, const PutLayout& layout);

// From first to last, as NumPy does.
void scan(void* result, const void* values, const ScanLayout& layout);

}  // namespace brazen::cpu
