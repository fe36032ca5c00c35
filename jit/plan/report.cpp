#include "jit/plan/report.h"

#include <algorithm>

namespace brazen::jit {

void Reporter::add_stage(const LoweredGroup& group, std::string_view schedule) {
  report_.schedule = report_.schedule.empty() ? schedule : "pipeline";
  for (const int position : group.nodes) {
    const Node& node = graph_.node(position);
    if (node.op != Op::scalar) report_.ops.emplace_back(reported_name(node));
    const std::string line = to_string(node.site);
    if (!std::ranges::contains(report_.lines, line)) report_.lines.push_back(line);
  }
}

void Reporter::note_read(int source, std::int64_t elements) {
  const std::int64_t all = graph_.node(source).shape.element_count();
  read_[source] = std::min(read_[source] + std::min(elements, all), all);
}

void Reporter::add_generated(const LoweredGroup& group, const Kernel& kernel,
                             const EmittedKernel& emitted) {
  add_stage(group, schedule_name(kernel.phases));
  report_.source += emitted.source;
  for (const Instruction& value : group.phase.instructions()) {
    if (!value.is_access()) continue;
    const std::int64_t elements = group.phase.space.volume(value.axes).hint();
    if (value.is_store()) {
      written_[value.source] += elements;
    } else {
      note_read(value.source, elements);
    }
  }
  for (const Schedule& schedule : kernel.phases) {
    report_.ir += (schedule.is_unrolled ? "short axes unrolled\n" : "") + to_string(schedule.phase);
  }
}

void Reporter::add_product(const LoweredGroup& group) {
  add_stage(group, "product");
  const Node& product = graph_.node(group.product);
  written_[group.product] = product.shape.element_count();
  for (std::size_t slot = 0; slot < group.operands.size(); ++slot) {
    note_read(group.operands[slot].source, product.operands()[slot]->shape.element_count());
  }
}

KernelReport Reporter::finish(const std::set<int>& unstored) && {
  for (const auto& [node, elements] : read_) {
    if (!written_.contains(node))
      report_.bytes_read += elements * item_size(graph_.node(node).dtype);
  }
  for (const auto& [node, elements] : written_) {
    if (!unstored.contains(node))
      report_.bytes_written += elements * item_size(graph_.node(node).dtype);
  }
  return std::move(report_);
}

}  // namespace brazen::jit
