#include "jit/plan/report.h"

#include <algorithm>
#include <map>

namespace brazen::jit {
namespace {

void add_product_accesses(KernelContents& contents, const LoweredGroup& group, const Graph& graph) {
  contents.accesses.push_back({group.product, /*is_store=*/true, group.product});
  for (int slot = 0; slot < std::ssize(group.operands); ++slot) {
    contents.accesses.push_back(
        {group.operands[slot].source, /*is_store=*/false, graph.operand(group.product, slot)});
  }
}

void add_generated_accesses(KernelContents& contents, const Phase& phase) {
  for (const Instruction& value : phase.instructions()) {
    if (!value.is_access()) continue;
    Access& access = contents.accesses.emplace_back(value.source, value.is_store());
    for (const int axis : members(value.axes)) {
      access.extents.push_back(phase.space.axes[axis].extent.id());
    }
  }
}

std::int64_t elements_of(const Access& access, const Plan& plan, const Graph& graph) {
  std::int64_t elements = access.view == kNone ? 1 : graph.node(access.view).shape.element_count();
  for (const int extent : access.extents) {
    elements = apply(SizeOp::multiply, elements, plan.sizes[extent]);
  }
  return elements;
}

void count_bytes(const Plan& plan, const PlannedKernel& kernel, const Graph& graph,
                 KernelReport& report) {
  std::map<int, std::int64_t> read;  // elements, by node
  std::map<int, std::int64_t> written;
  for (const Access& access : kernel.contents.accesses) {
    std::int64_t& elements = (access.is_store ? written : read)[access.node];
    const std::int64_t all = graph.node(access.node).shape.element_count();
    elements += std::min(elements_of(access, plan, graph), all - elements);
  }
  for (const auto& [node, elements] : read) {
    if (!written.contains(node)) report.bytes_read += elements * item_size(graph.node(node).dtype);
  }
  for (const auto& [node, elements] : written) {
    if (!only_passes_between_stages(plan, kernel, node))
      report.bytes_written += elements * item_size(graph.node(node).dtype);
  }
}

}  // namespace

void add_stage(KernelContents& contents, const Graph& graph, const LoweredGroup& group,
               std::string_view schedule) {
  contents.schedule = contents.schedule.empty() ? schedule : "pipeline";
  contents.nodes.append_range(group.nodes);
  group.product != kNone ? add_product_accesses(contents, group, graph)
                         : add_generated_accesses(contents, group.phase);
}

bool only_passes_between_stages(const Plan& plan, const PlannedKernel& kernel, int node) {
  return kernel.pipeline && std::ranges::any_of(kernel.pipeline->blocks, [&](const auto& block) {
           return !block.is_copied && plan.buffers[block.buffer].node == node;
         });
}

KernelReport report_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph) {
  KernelReport report;
  report.schedule = kernel.contents.schedule;
  for (const int position : kernel.contents.nodes) {
    const Node& node = graph.node(position);
    if (node.op != Op::scalar) report.ops.emplace_back(reported_name(node));
    const std::string line = to_string(node.site);
    if (!std::ranges::contains(report.lines, line)) report.lines.push_back(line);
  }
  count_bytes(plan, kernel, graph, report);
  return report;
}

}  // namespace brazen::jit
