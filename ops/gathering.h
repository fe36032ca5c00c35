// Internal: reading at index arrays.
#pragma once

#include "ops/indexing.h"

namespace brazen {

// `x[indices]`, where has_index_arrays.
Array gather_at(const Array& x, std::span<const Index> indices);

void check_same_rank(const Shape& shape, const Array& indices);

}  // namespace brazen
