// Makes a phase's axes fit its addresses: as few as possible, and with no division left where
// splitting an axis removes it. Reduced axes stay as they are, since they fix the order of a sum.
#pragma once

#include "jit/ir/kernel.h"

namespace brazen::jit {

Phase simplify_axes(const Phase& phase);

// For a simplified phase that reduces over several axes and then stores along them, as a norm does.
// The stores get one long axis of their own in place of the two innermost.
Phase lengthen_stored_rows(const Phase& phase);

}  // namespace brazen::jit
