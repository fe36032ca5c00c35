// Internal: takes AMP back out of the right side of an assignment.
//
// In `w -= 1e-4 * g`, the product has been recorded and rounded to float16 before `-=` sees it. But
// nothing else can read that value, so the assignment is free to record it again without the cast.
// An expression is such a run of element-wise ops. It ends at any array that can still be read.
#pragma once

#include <optional>
#include <vector>

#include "core/array.h"
#include "ops/operand.h"

namespace brazen::amp {

// The values of an assignment without AMP's rounding, or `values` itself if there is none to take
// out: always for an array that has a name. It points to `storage`, and is called inside the
// assignment's Recording.
Operand unrounded(const Operand& values, std::optional<Array>& storage);

// A stored node has let go of its operands. These two keep an expression whole through evaluations
// that the user has not asked for.

// Before the result of an op is evaluated at once. Keeps the operands of the last few, and says
// whether this is one of them. If so it must be stored, or they would count as having a name.
bool keep_operands(const Node& result);
// For a flush: the roots, but with what they read in place of those that were only just recorded.
std::vector<NodeRef> below_open_expressions(std::vector<NodeRef> roots);

}  // namespace brazen::amp
