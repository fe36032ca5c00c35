// Internal: what optimizers and layers do so that a job trains as one process would.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ops/distributed.h"

namespace brazen::distributed {

// Gives each parameter the values that it has on rank 0.
void start_from_first_rank(std::span<const Array> parameters);

struct SummedGradients {
  Array bucket;     // all of them, end to end
  bool was_scaled;  // on any rank
};

// Replaces each gradient by its sum over the ranks. One that only some have counts as zeros on the
// others, and one that none has stays absent.
SummedGradients sum_gradients(std::span<const Array> parameters,
                              std::span<std::optional<Array>> gradients, bool was_scaled);

// After sum_gradients, with the sum of the groups' learning rates. Throws unless all ranks have it.
void check_same_rate(double rate);

// How many values each channel has over all ranks.
std::int64_t count_over_batch(std::int64_t own_count, std::int64_t channels);

}  // namespace brazen::distributed
