// Internal: any indexes at all, by way of the position that each element has in x.
#pragma once

#include <span>

#include "ops/meta/expression.h"
#include "ops/scalar.h"

namespace brazen::meta {

Array read_at_positions(std::span<const Expression> indexes, const Names& names, const Array& x,
                        const Scalar& outside);

// Every reduction but a sum evaluates the indexes at the call.
Array reduce_at_positions(std::span<const Expression> indexes, const Names& names, Op reduction,
                          const Array& y);

}  // namespace brazen::meta
