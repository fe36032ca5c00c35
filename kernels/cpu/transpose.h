// Repacks a tile whose strides disagree with a kernel's vector axis. It is built ahead of time for
// each instruction set, since register transposes would be slow to compile into every kernel.
#pragma once

#include <cstdint>

#include "kernels/cpu/isa.h"

namespace brazen::cpu {

// destination[c * destination_stride + r] = source[r * source_stride + c] for r < rows and
// c < columns, touching no other memory. Strides count elements and may be negative. element_bytes
// is 1, 2, 4 or 8. The two sides must not overlap.
void transpose(void* destination, int64_t destination_stride, const void* source,
               int64_t source_stride, int64_t rows, int64_t columns, int element_bytes);

using TransposeFunction = decltype(transpose);

// The build of transpose() for one of supported_isas().
TransposeFunction* transpose_for(Isa isa);

}  // namespace brazen::cpu
