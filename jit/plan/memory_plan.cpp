#include "jit/plan/memory_plan.h"

#include <algorithm>

#include "jit/plan/overwrites.h"

namespace brazen::jit {

int MemoryPlanner::keep(Size size) {
  needed_sizes_.push_back(size.id());
  return size.id();
}

int MemoryPlanner::add_buffer(int node, Size count, DType dtype) {
  const int buffer = static_cast<int>(plan_.buffers.size());
  plan_.buffers.push_back({node, keep(count * item_size(dtype))});
  plan_.kernels.back().first_writes.push_back(buffer);
  last_kernel_.push_back(kNone);
  if (node == kNone) return buffer;
  kernel_of_node_[node] = static_cast<int>(plan_.kernels.size()) - 1;
  stage_of_node_[node] = static_cast<int>(plan_.kernels.back().launches.size());
  return buffer;
}

void MemoryPlanner::add_outputs(const Phase& phase) {
  for (const Instruction& value : phase.instructions()) {
    if (value.is_store() && value.source >= 0 && !buffer_of_node_.contains(value.source)) {
      buffer_of_node_[value.source] = add_buffer(value.source, value.array_size, value.dtype);
    }
  }
}

LaunchArgument MemoryPlanner::bind(const Argument& argument, int first_temporary) {
  using Kind = LaunchArgument::Kind;
  const int id = argument.id;
  if (argument.kind == Argument::Kind::scalar) return {Kind::scalar, id};
  if (argument.kind == Argument::Kind::interrupt) return {Kind::interrupt, id};
  if (argument.kind == Argument::Kind::size) {
    needed_sizes_.push_back(id);
    return {Kind::size, id};
  }
  if (argument.kind == Argument::Kind::status) {
    plan_.kernels.back().checks.push_back(id);
    return {Kind::status, id};
  }
  if (id >= 0 && graph_[id].is_input) {
    last_reader_of_input_[id] = static_cast<int>(plan_.kernels.size()) - 1;
    return {Kind::input, id};
  }
  const int buffer = id >= 0 ? buffer_of_node_.at(id) : first_temporary + temporary_number(id);
  last_kernel_[buffer] = static_cast<int>(plan_.kernels.size()) - 1;
  return {Kind::buffer, buffer};
}

void MemoryPlanner::begin_kernel(int naming_node, const Pipeline& pipeline) {
  PlannedKernel& kernel = plan_.kernels.emplace_back();
  kernel.naming_node = naming_node;
  if (pipeline.length == 1) return;
  kernel.pipeline = {keep(pipeline.rows), pipeline.has_images_as_rows};
  for (const auto& [rows, before, after] : pipeline.stages) {
    kernel.pipeline->stages.push_back(
        {keep(rows), keep(before), keep(after), !at_most(before + after, 0)});
  }
  written_by_rows_.insert_range(pipeline.written_by_rows);
}

void MemoryPlanner::add_product(const LoweredGroup& group, Size elements) {
  const int node = group.product;
  buffer_of_node_[node] = add_buffer(node, elements, graph_.node(node).dtype);
  Launch launch{.product = node};
  const auto pass = [&](Argument::Kind kind, int id) {
    launch.arguments.push_back(bind({kind, id}, kNone));
  };
  pass(Argument::Kind::array, node);
  for (const StridedOperand& operand : group.operands) pass(Argument::Kind::array, operand.source);
  for (const StridedOperand& operand : group.operands) {
    if (!operand.strides.empty()) pass(Argument::Kind::size, operand.offset.id());
    for (const Size stride : operand.strides) pass(Argument::Kind::size, stride.id());
  }
  plan_.kernels.back().launches.push_back(std::move(launch));
}

void MemoryPlanner::add_generated(const Kernel& kernel, const EmittedKernel& emitted) {
  if (!plan_.is_interpreted) plan_.sources.push_back(emitted.source);
  const int first_temporary = static_cast<int>(plan_.buffers.size());
  for (const Temporary& temporary : kernel.temporaries)
    add_buffer(kNone, temporary.count, temporary.dtype);
  for (const Schedule& schedule : kernel.phases) add_outputs(schedule.phase);
  if (!plan_.kernels.back().pipeline && kernel.phases.size() == 1 &&
      emitted.phases.front().may_overwrite_inputs) {
    overwrites_.merge(find_overwrites(graph_, kernel.phases.front().phase));
  }
  for (const EmittedPhase& phase : emitted.phases) {
    Launch launch{.source = phase.program ? kNone : static_cast<int>(plan_.sources.size()) - 1,
                  .symbol = phase.symbol,
                  .task_count = keep(phase.task_count),
                  .threads = keep(phase.threads),
                  .scratch_bytes = keep(phase.scratch_bytes),
                  .program = phase.program};
    for (const Argument& argument : phase.arguments) {
      launch.arguments.push_back(bind(argument, first_temporary));
    }
    plan_.kernels.back().launches.push_back(std::move(launch));
  }
}

bool MemoryPlanner::is_requested(int buffer) const {
  return plan_.buffers[buffer].node != kNone && graph_[plan_.buffers[buffer].node].must_store;
}

// Margins belong to other threads' rows, so they never go to a whole buffer.
void MemoryPlanner::make_blocks() {
  for (const int node : written_by_rows_) {
    const int buffer = buffer_of_node_.at(node);
    const int number = kernel_of_node_.at(node);
    const int stage = stage_of_node_.at(node);
    const bool is_needed_whole = last_kernel_[buffer] != number || is_requested(buffer);
    PlannedKernel& kernel = plan_.kernels[number];
    if (is_needed_whole && !kernel.pipeline.value().stages[stage].has_margins) continue;
    auto& blocks = kernel.pipeline.value().blocks;
    for (Launch& launch : kernel.launches) {
      for (LaunchArgument& argument : launch.arguments) {
        if (argument.kind != LaunchArgument::Kind::buffer || argument.id != buffer) continue;
        argument = {LaunchArgument::Kind::block, static_cast<int>(blocks.size())};
      }
    }
    blocks.push_back({buffer, stage, is_needed_whole});
    if (!is_needed_whole) std::erase(kernel.first_writes, buffer);
  }
}

std::set<int> MemoryPlanner::unstored() const {
  std::set<int> nodes;
  for (const PlannedKernel& kernel : plan_.kernels) {
    if (!kernel.pipeline) continue;
    for (const PlannedPipeline::Block& block : kernel.pipeline->blocks) {
      if (!block.is_copied) nodes.insert(plan_.buffers[block.buffer].node);
    }
  }
  return nodes;
}

// An input is gone once it is overwritten. So even if a later kernel fails, nothing that is still
// pending may need it.
void MemoryPlanner::allow_overwrites() {
  if (overwrites_.empty()) return;
  const std::vector<int> destinations = sole_destinations(graph_, kernel_of_node_);
  for (const auto& [node, sources] : overwrites_) {
    const int kernel = kernel_of_node_.at(node);
    PlannedBuffer& output = plan_.buffers[buffer_of_node_.at(node)];
    for (const int source : sources) {
      if (!graph_[source].is_input) {
        const int buffer = buffer_of_node_.at(source);
        if (last_kernel_[buffer] == kernel && !is_requested(buffer))
          output.spent_buffers.push_back(buffer);
      } else if (destinations[source] == kernel && last_reader_of_input_.at(source) == kernel &&
                 plan_.kernels[kernel].checks.empty()) {
        output.spent_inputs.push_back(source);
      }
    }
  }
}

void MemoryPlanner::list_buffers_of_nodes() {
  std::vector<bool> follows_product(graph_.size());
  for (int at = 0; at < graph_.size(); ++at) {
    follows_product[at] = family(graph_.op(at)) == Family::product ||
                          std::ranges::any_of(graph_.node(at).operands(), [&](const Node* operand) {
                            return follows_product[Graph::position(operand)];
                          });
  }
  plan_.buffer_of_node.assign(graph_.size(), kNone);
  const std::set<int> blocks = unstored();
  for (const auto& [node, buffer] : buffer_of_node_) {
    if (blocks.contains(node)) continue;
    plan_.commit_order.push_back(buffer);
    plan_.buffers[buffer].follows_product = follows_product[node];
    plan_.buffer_of_node[node] = buffer;
  }
}

void MemoryPlanner::finish(const Sizes& sizes) {
  make_blocks();
  for (int buffer = 0; buffer < std::ssize(last_kernel_); ++buffer) {
    if (!is_requested(buffer)) plan_.kernels[last_kernel_[buffer]].last_reads.push_back(buffer);
  }
  allow_overwrites();
  list_buffers_of_nodes();
  for (const PlannedKernel& kernel : plan_.kernels) {
    for (const Access& access : kernel.contents.accesses)
      needed_sizes_.append_range(access.extents);
  }
  for (const int heat : {plan_.at_short_extents.per_run, plan_.at_same_sizes.per_run}) {
    if (heat != kNone) needed_sizes_.push_back(heat);
  }
  plan_.sizes = SizeProgram(sizes, needed_sizes_);
}

}  // namespace brazen::jit
