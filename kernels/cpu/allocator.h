// Host memory for arrays. Array programs free and allocate the same sizes over and over, so freed
// blocks are kept: small ones by each thread, without a lock, and large ones in one BlockPool.
#pragma once

#include <cstddef>

#include "core/buffer.h"

namespace brazen::cpu {

// Usable from any thread, and until the process ends. Its empty_cache() frees the shared pool and
// the calling thread's small blocks; another thread holds at most 4 MiB, until it exits.
Device& device();

// The bytes in the free blocks that device().empty_cache() would give back.
std::size_t cached_bytes();

}  // namespace brazen::cpu
