// The ways to cut a phase into two that run one after the other. None changes a value.
#pragma once

#include <utility>
#include <vector>

#include "jit/ir/kernel.h"

namespace brazen::jit {

using Halves = std::pair<Phase, Phase>;

// The first half computes these values, and the second loads them from new temporaries.
Halves cut_values(const Phase& phase, const std::vector<int>& values,
                  std::vector<Temporary>& temporaries);

// Reductions over one axis become partial results for each block, and a reduction of those.
Halves cut_into_blocks(const Phase& phase, const std::vector<int>& reductions,
                       std::int64_t block_length, std::vector<Temporary>& temporaries);

// The stores along exactly these axes, and then the others.
Halves cut_stores(const Phase& phase, AxisSet axes);

}  // namespace brazen::jit
