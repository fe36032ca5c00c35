// Running sums and products.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen {

// Along `axis`, or the flattened array, in the dtype that sum and prod give unless one is named.
// `include_initial` puts 0 or 1 first.
Array cumulative_sum(const Operand& x, std::optional<std::int64_t> axis = {},
                     std::optional<DType> dtype = {}, bool include_initial = false);
Array cumulative_prod(const Operand& x, std::optional<std::int64_t> axis = {},
                      std::optional<DType> dtype = {}, bool include_initial = false);

}  // namespace brazen
