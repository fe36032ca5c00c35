// Runs code ops.
#pragma once

#include "core/explanation.h"
#include "core/node.h"

namespace brazen::jit {

// Stores a `code` or a `code_result` whose operands are stored. A failure of the user's source is
// thrown again on each later try.
void run_code(Node& node);

KernelReport report_code(const Node& node);

}  // namespace brazen::jit
