#include "jit/plan/memory_plan.h"

#include <algorithm>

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
  return buffer;
}

void MemoryPlanner::add_outputs(const Phase& phase) {
  for (const Instruction& value : phase.instructions()) {
    if (value.is_store() && value.source >= 0 && !buffer_of_node_.contains(value.source)) {
      buffer_of_node_[value.source] = add_buffer(value.source, value.array_size, value.dtype);
    }
  }
}

// An element-wise kernel with one output can write it over an input that it reads only at the
// output's own index. A chain too long for one kernel then needs no more memory than a short one.
void MemoryPlanner::find_overwrites(const Phase& phase) {
  const std::vector<Instruction>& values = phase.instructions();
  if (phase.reduced_axes() != 0 || std::ranges::count_if(values, &Instruction::is_store) != 1)
    return;
  const Instruction& store = *std::ranges::find_if(values, &Instruction::is_store);
  if (graph_.op(store.source) == Op::concat) return;
  std::map<int, bool> matches;
  for (const Instruction& value : values) {
    if (!value.is_access() || value.is_store() || graph_[value.source].is_input) continue;
    matches.try_emplace(value.source, true).first->second &=
        value.code == Code::load && value.index == store.index &&
        value.array_size == store.array_size && item_size(value.dtype) == item_size(store.dtype);
  }
  for (const auto& [source, is_match] : matches) {
    if (!is_match) continue;
    overwrites_.push_back({static_cast<int>(plan_.kernels.size()) - 1,
                           buffer_of_node_.at(store.source), buffer_of_node_.at(source)});
  }
}

LaunchArgument MemoryPlanner::bind(const Argument& argument, int first_temporary) {
  using Kind = LaunchArgument::Kind;
  const int id = argument.id;
  if (argument.kind == Argument::Kind::scalar) return {Kind::scalar, id};
  if (argument.kind == Argument::Kind::size) {
    needed_sizes_.push_back(id);
    return {Kind::size, id};
  }
  if (argument.kind == Argument::Kind::status) {
    plan_.kernels.back().checks.push_back(id);
    return {Kind::status, id};
  }
  if (id >= 0 && graph_[id].is_input) return {Kind::input, id};
  const int buffer = id >= 0 ? buffer_of_node_.at(id) : first_temporary + temporary_number(id);
  last_kernel_[buffer] = static_cast<int>(plan_.kernels.size()) - 1;
  return {Kind::buffer, buffer};
}

void MemoryPlanner::add(const Kernel& kernel, const EmittedKernel& emitted, int naming_node) {
  plan_.kernels.emplace_back().naming_node = naming_node;
  plan_.sources.push_back(emitted.source);
  const int first_temporary = static_cast<int>(plan_.buffers.size());
  for (const Temporary& temporary : kernel.temporaries)
    add_buffer(kNone, temporary.count, temporary.dtype);
  for (const Schedule& schedule : kernel.phases) add_outputs(schedule.phase);
  if (kernel.phases.size() == 1 && emitted.phases.front().may_overwrite_inputs) {
    find_overwrites(kernel.phases.front().phase);
  }
  for (const EmittedPhase& phase : emitted.phases) {
    Launch launch{
        phase.symbol, {}, keep(phase.task_count), keep(phase.threads), keep(phase.scratch_bytes)};
    for (const Argument& argument : phase.arguments) {
      launch.arguments.push_back(bind(argument, first_temporary));
    }
    plan_.kernels.back().launches.push_back(std::move(launch));
  }
}

void MemoryPlanner::finish(const Sizes& sizes) {
  const auto is_requested = [&](int buffer) {
    return plan_.buffers[buffer].node != kNone && graph_[plan_.buffers[buffer].node].must_store;
  };
  for (int buffer = 0; buffer < std::ssize(last_kernel_); ++buffer) {
    if (!is_requested(buffer)) plan_.kernels[last_kernel_[buffer]].last_reads.push_back(buffer);
  }
  for (const auto& [kernel, output, input] : overwrites_) {
    if (last_kernel_[input] == kernel && !is_requested(input))
      plan_.buffers[output].may_overwrite = input;
  }
  for (const auto& [node, buffer] : buffer_of_node_) plan_.commit_order.push_back(buffer);
  if (plan_.heat_per_run != kNone) needed_sizes_.push_back(plan_.heat_per_run);
  plan_.sizes = SizeProgram(sizes, needed_sizes_);
}

}  // namespace brazen::jit
