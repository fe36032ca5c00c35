// Internal: gives an array new values.
#pragma once

#include <functional>

#include "ops/recording.h"

namespace brazen {

// Gives a base another node, and keeps it stopped if gradients stop at it.
void rebind_base(const Array& base, NodeRef node);

// Makes the base of `target` what `next_version` makes of it and of the values.
void write(const Recording& recording, const Array& target, Array values,
           const std::function<NodeRef(const NodeRef& base, const Array& values)>& next_version);

// The values have the target's shape and dtype.
void overwrite(const Recording& recording, const Array& target, Array values);

// For `+=` and its kin. Throws unless the result has the target's shape and kind of dtype.
void write_result(const Recording& recording, const Array& target, Array result);

}  // namespace brazen
