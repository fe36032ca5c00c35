// Internal: an affine map as views, and the same views undone by reductions. Both fuse.
#pragma once

#include "ops/meta/affine_map.h"
#include "ops/scalar.h"

namespace brazen::meta {

Array read_by_views(AffineMap map, const Array& x, const Scalar& outside);
Array reduce_by_views(const AffineMap& map, Op reduction, const Array& y);

}  // namespace brazen::meta
