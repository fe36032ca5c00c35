// Internal: the backward side of with_gradient.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/ancestry.h"
#include "core/array.h"

namespace brazen {

// For the custom_call at `position`, from the gradients of some of its results to those of its
// first operands.
std::vector<std::optional<Array>> apply_custom_rule(Ancestry& ancestry, int position,
                                                    const std::map<int, Array>& of_results);

}  // namespace brazen
