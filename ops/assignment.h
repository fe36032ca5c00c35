// Internal: gives an array new values.
#pragma once

#include "ops/recording.h"

namespace brazen {

// For every copy of the handle, in the target's dtype and shape. Throws NotImplementedError if the
// target is a view or has live views, which would not see the write.
void assign(const Recording& recording, const Array& target, const Array& values);

}  // namespace brazen
