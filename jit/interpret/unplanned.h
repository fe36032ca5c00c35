// Evaluates a small graph node by node, over the interpreter's loops. Planning it would take a
// hundred times as long, and most small graphs are seen once.
#pragma once

#include "jit/fuse/graph.h"

namespace brazen::jit {

// Whether it is small, and has only maps, reductions and strided views.
bool can_run_unplanned(const Graph& graph);

// Stores the nodes that must be stored, or throws and stores none.
void run_unplanned(Graph& graph, bool is_new);

}  // namespace brazen::jit
