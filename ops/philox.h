// Internal: the random bits under every distribution.
#pragma once

#include <cstdint>

#include "core/array.h"

namespace brazen {

struct RandomWords {
  Array first;  // uint32, as is the second
  Array second;
};

// Element k of a stream has the counter (k, the stream's low half) and its high half as the key.
// From 2^32 elements on, an array runs into the following streams.
RandomWords philox_words(const Shape& shape, std::uint64_t stream);

}  // namespace brazen
