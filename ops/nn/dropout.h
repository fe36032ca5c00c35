// Zeroing at random, from the sequence of random.h.
#pragma once

#include <cstdint>

#include "ops/operand.h"

namespace brazen::nn {

// In training, zeroes each element with probability p and divides the others by 1 - p.
Array dropout(const Operand& x, double p = 0.5, bool training = true);
// The same, with one draw for all that lies along the last `rank` axes.
Array channel_dropout(const Operand& x, std::int64_t rank, double p = 0.5, bool training = true);

}  // namespace brazen::nn
