// Moves elements of 1, 2, 4 or 8 bytes without looking at them. Strides and offsets count elements.
#pragma once

#include <cstdint>

namespace brazen::cpu {

// A source stride of 0 fills. The two sides are the same or do not overlap.
using CopyLoop = void(void* to, std::int64_t to_stride, const void* from, std::int64_t from_stride,
                      std::int64_t count);
using GatherLoop = void(void* to, const void* from, const std::int64_t* offsets,
                        std::int64_t count);
// Copies the first element over all kUniformBytes.
using SpreadLoop = void(void* block);

struct Moves {
  CopyLoop* copy;
  GatherLoop* gather;
  SpreadLoop* spread;
};

Moves moves_of(int element_bytes);

}  // namespace brazen::cpu
