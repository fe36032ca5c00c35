// Internal: indexing that gives a view.
#pragma once

#include "ops/indexing.h"

namespace brazen {

// `x[indices]`, unless has_index_arrays. Even one element is a view.
Array view_at(const Array& x, std::span<const Index> indices);

}  // namespace brazen
