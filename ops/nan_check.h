// Internal: the flag check_nan. It evaluates each op that the user calls, and compares its result
// with its inputs, so what a composite makes and masks inside itself raises no alarm.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/array.h"

namespace brazen {

// Throws FloatingPointError if the op, whose nodes were born from `first_birth` on, has made a NaN
// or an infinity that it was not given.
void check_nan(const Array& result, std::string_view op_name, std::uint64_t first_birth);

// For that error: the nodes that this thread records next belong to the gradient of `forward`.
void note_gradient_of(const Node& forward);

}  // namespace brazen
