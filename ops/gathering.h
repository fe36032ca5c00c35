// Internal: reading at index arrays.
#pragma once

#include "ops/indexing.h"

namespace brazen {

// `x[indices]`, where has_index_arrays.
Array gather_at(const Array& x, std::span<const Index> indices);

void check_same_rank(const Shape& shape, const Array& indices);
// The index arrays for every axis that gather and scatter stand for.
std::vector<Index> gathered_at(const Shape& shape, const Array& indices, std::int64_t axis);

}  // namespace brazen
