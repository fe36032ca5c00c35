// What explain and the profiler say of a kernel. A plan keeps it in terms of graph positions and
// Sizes, so that a hit can report its own lines and bytes.
#pragma once

#include "core/explanation.h"
#include "jit/fuse/lower.h"
#include "jit/plan/plan.h"

namespace brazen::jit {

// A kernel has one stage, unless it is a pipeline.
void add_stage(KernelContents& contents, const Graph& graph, const LoweredGroup& group,
               std::string_view schedule);

// Whether a node that the kernel writes only ever exists a block at a time.
bool only_passes_between_stages(const Plan& plan, const PlannedKernel& kernel, int node);

// All but the IR and the source. The plan is bound to the graph.
KernelReport report_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph);

}  // namespace brazen::jit
