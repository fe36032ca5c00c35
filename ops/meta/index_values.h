// Internal: index expressions as pending arrays, for what views cannot express.
#pragma once

#include "ops/meta/expression.h"

namespace brazen::meta {

// Each is 0-d, or has the shape of y along the axes that the expression reads and 1 along the rest.
Array integers_of(const Expression& expression, const Names& names);
Array truth_of(const Expression& expression, const Names& names);

}  // namespace brazen::meta
