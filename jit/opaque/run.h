// Runs the ops that are never fused.
#pragma once

#include "core/explanation.h"
#include "core/node.h"

namespace brazen::jit {

// Stores an opaque node whose operands are stored. A put takes over its first operand's buffer if
// nothing else needs that. If it throws, no node has changed.
void run_opaque(Node& node);

KernelReport report_opaque(const Node& node);

}  // namespace brazen::jit
