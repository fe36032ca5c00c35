// The sizes of blocks, and each thread's memory for them.
#pragma once

#include <cstddef>
#include <memory>

#include "kernels/cpu/products/routines.h"

namespace brazen::cpu {

// A block of the right factor stays in the second-level cache while the left rows pass over it.
inline constexpr int64_t kBlockRowBytes = 1024;  // one word for each of its columns
inline constexpr int64_t kBlockRows = 128 * kTileRows;
// The left rows that are gathered or encoded at a time.
inline constexpr int64_t kChunkRows = 8 * kTileRows;
inline constexpr int64_t kCacheLine = 64;

// About 3 MB, of which a product touches only the pages that it needs.
struct Workspace {
  // With room to pad each of the rows of an int8 block by two lines.
  static constexpr int64_t kRightBytes = (kBlockRowBytes + 4 * 2 * kCacheLine) * kBlockSteps;
  static constexpr int64_t kLeftBytes = (kChunkRows + 1) * (kBlockSteps * 8 + kCacheLine);

  alignas(kCacheLine) std::byte staged[kRightBytes];  // by an Operand
  alignas(kCacheLine) std::byte gathered[kRightBytes];
  alignas(kCacheLine) std::byte packed[kRightBytes];
  alignas(kCacheLine) std::byte decoded[kRightBytes];
  alignas(kCacheLine) std::byte encoded[kLeftBytes];
  alignas(kCacheLine) std::byte segment[kBlockRows * kBlockRowBytes];
  alignas(kCacheLine) std::byte total[kBlockRows * kBlockRowBytes];
};

inline Workspace& workspace() {
  thread_local const auto own = std::make_unique_for_overwrite<Workspace>();
  return *own;
}

}  // namespace brazen::cpu
