#include "jit/plan/executor.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/interruption.h"
#include "jit/counting.h"
#include "jit/plan/pipeline_run.h"
#include "jit/plan/report.h"
#include "jit/profile/run_profiled.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cuda/gpu.h"
#include "kernels/devices.h"

namespace brazen::jit {
namespace {

// Between the scratch memory of two threads, so that neither prefetches the other's lines.
constexpr std::int64_t kScratchGap = 4096;
// A smaller buffer is taken from its pool sooner than an input is found to be spent.
constexpr std::int64_t kSmallestOverwrittenInput = 4096;

// A mirror lives as long as the value does.
void* address_on(DeviceId device, const BufferRef& value) {
  return value->device() == device ? value->data() : mirror(value, device)->data();
}

}  // namespace

void throw_bad_index(const Node& check) {
  if (const std::int64_t moved = check.attributes.step; moved != 0) {  // see checked_labels
    throw IndexError(
        fmt::format("label or index {} is out of range; it must be at least 0 and less than {} "
                    "(recorded at {})",
                    check.bad_index + (check.bad_index < 0 ? moved : 0), check.attributes.start,
                    to_string(check.site)));
  }
  throw IndexError(
      fmt::format("take: index {} is out of range for an axis of extent {} (recorded at {})",
                  check.bad_index, check.attributes.start, to_string(check.site)));
}

std::int64_t Executor::word(const Plan& plan, const LaunchArgument& argument,
                            const Graph& graph) const {
  switch (argument.kind) {
    case LaunchArgument::Kind::size:
      return plan.sizes[argument.id];
    case LaunchArgument::Kind::input:
      return reinterpret_cast<std::int64_t>(
          address_on(graph.device(), graph.node(argument.id).value));
    case LaunchArgument::Kind::buffer:
      return reinterpret_cast<std::int64_t>(buffers_[argument.id]->data());
    case LaunchArgument::Kind::block:
      return 0;  // each thread has its own
    case LaunchArgument::Kind::scalar:
      return static_cast<std::int64_t>(graph.node(argument.id).attributes.bits);
    case LaunchArgument::Kind::interrupt:
      return reinterpret_cast<std::int64_t>(&interrupt_flag());
    default:
      if (graph.device().is_cuda())
        return reinterpret_cast<std::int64_t>(statuses_.at(argument.id)->data());
      return reinterpret_cast<std::int64_t>(&graph[argument.id].node->bad_index);
  }
}

char* Executor::reserve_scratch(std::int64_t bytes) {
  if (scratch_bytes_ < bytes) {
    free_scratch();
    scratch_ = static_cast<char*>(device(DeviceId::cpu()).allocate(bytes));
    scratch_bytes_ = bytes;
  }
  return scratch_;
}

void Executor::fill_arguments(const Plan& plan, const Launch& launch, const Graph& graph) {
  arguments_.clear();
  for (const LaunchArgument& argument : launch.arguments) {
    arguments_.push_back(word(plan, argument, graph));
  }
}

ProductCall Executor::product_call(const Launch& launch, const Graph& graph) const {
  const LaunchArgument& right = launch.arguments[ProductCall::kRightWord];
  const bool is_kept = right.kind == LaunchArgument::Kind::input;
  return {graph.node(launch.product), arguments_,
          is_kept ? mirror(graph.node(right.id).value, graph.device()).get() : nullptr};
}

void Executor::run_pipeline(const Plan& plan, const PlannedKernel& kernel, const Graph& graph) {
  PipelineRun pipeline(plan, kernel, buffers_);
  for (const Launch& launch : kernel.launches) {
    fill_arguments(plan, launch, graph);
    launch.product == kNone ? pipeline.add_stage(launch, arguments_)
                            : pipeline.add_stage(launch, arguments_, product_call(launch, graph));
  }
  const std::int64_t scratch_stride = pipeline.lay_out() + kScratchGap;
  const Buffer scratch(*device_, scratch_stride * cpu::thread_count());  // too large to keep
  pipeline.run(static_cast<char*>(scratch.data()), scratch_stride);
}

void Executor::run_launches(const Plan& plan, const PlannedKernel& kernel, const Graph& graph) {
  for (const Launch& launch : kernel.launches) {
    fill_arguments(plan, launch, graph);
    if (launch.product != kNone) {
      product_call(launch, graph).run();
    } else if (graph.device().is_cuda()) {
      launch_on_gpu(plan, launch, graph.node(kernel.naming_node));
    } else {
      launch_on_cpu(plan, launch);
    }
  }
}

void Executor::launch_on_cpu(const Plan& plan, const Launch& launch) {
  int threads = static_cast<int>(plan.sizes[launch.threads]);
  // A core of its own lets the compiler finish sooner, and so this kernel's replacement.
  if (launch.program && is_compiling()) threads = std::clamp(cpu::thread_count() - 1, 1, threads);
  std::int64_t scratch_stride = plan.sizes[launch.scratch_bytes];
  char* scratch = nullptr;
  if (scratch_stride != 0) {
    scratch_stride += kScratchGap;
    scratch = reserve_scratch(scratch_stride * threads);
  }
  cpu::parallel_for(plan.sizes[launch.task_count], threads,
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      launch.run(arguments_.data(), begin, end, scratch + thread * scratch_stride);
                    });
  throw_if_interrupted();
}

void Executor::launch_on_gpu(const Plan& plan, const Launch& launch, const Node& origin) {
  argument_addresses_.clear();
  for (std::int64_t& argument : arguments_) argument_addresses_.push_back(&argument);
  cuda::gpu(device_->id())
      .stream.launch(launch.function, static_cast<int>(plan.sizes[launch.task_count]),
                     static_cast<int>(plan.sizes[launch.threads]), argument_addresses_.data(),
                     {name(origin.op), origin.site});
}

void Executor::allocate_statuses(const PlannedKernel& kernel) {
  for (const int check : kernel.checks) {
    const auto cleared = std::make_shared<Buffer>(device(DeviceId::cpu()), sizeof(std::int64_t));
    *static_cast<std::int64_t*>(cleared->data()) = 0;
    statuses_[check] = transfer(cleared, device_->id());
  }
}

// On a GPU this waits for the kernel, so that no later one uses a bad index.
void Executor::collect_checks(const PlannedKernel& kernel, const Graph& graph) {
  for (const auto& [check, status] : std::exchange(statuses_, {})) {
    graph[check].node->bad_index =
        *static_cast<std::int64_t*>(transfer(status, DeviceId::cpu())->data());
  }
  for (const int check : kernel.checks) {
    if (graph.node(check).bad_index != 0) throw_bad_index(graph.node(check));
  }
}

void Executor::launch_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph) {
  kernel.pipeline ? run_pipeline(plan, kernel, graph) : run_launches(plan, kernel, graph);
}

void Executor::profile_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph) {
  // This copies any inputs that are on another device, which is no part of the kernel's time.
  for (const Launch& launch : kernel.launches) fill_arguments(plan, launch, graph);
  run_profiled(
      graph.device(), [&] { return report_kernel(plan, kernel, graph); }, overwritten_,
      [&] { launch_kernel(plan, kernel, graph); });
}

// Says whether it is an input's.
bool Executor::choose_buffer(const Plan& plan, int buffer, const Graph& graph) {
  const PlannedBuffer& planned = plan.buffers[buffer];
  const auto take = [&](const BufferRef& spent) {
    if (std::ranges::contains(overwritten_, spent.get())) return false;
    overwritten_.push_back(spent.get());
    buffers_[buffer] = spent;
    return true;
  };
  for (const int spent : planned.spent_buffers) {
    if (!survivors_.is_wanted(spent) && take(buffers_[spent])) return false;
  }
  const std::int64_t bytes = plan.sizes[planned.bytes];
  for (const int input : planned.spent_inputs) {
    if (bytes < kSmallestOverwrittenInput || is_profiling()) break;  // which may fail afterwards
    if (!survivors_.is_last_use(input) || !take(graph.node(input).value)) continue;
    buffers_[buffer]->drop_mirrors();
    return true;
  }
  buffers_[buffer] = std::make_shared<Buffer>(*device_, bytes);
  return false;
}

void Executor::run_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph) {
  overwritten_.clear();
  bool overwrites_input = false;
  for (const int buffer : kernel.first_writes)
    overwrites_input |= choose_buffer(plan, buffer, graph);
  // It could not be run again, so it is not given up half way.
  const InterruptScope scope(overwrites_input ? nullptr : InterruptScope::current);
  if (graph.device().is_cuda()) allocate_statuses(kernel);
  is_profiling() ? profile_kernel(plan, kernel, graph) : launch_kernel(plan, kernel, graph);
  for (const int buffer : kernel.first_writes) {
    if (overwrites_input && graph[plan.buffers[buffer].node].must_store)
      irreversible_.push_back(buffer);
  }
  count_one(counters.kernels_launched);
  if (plan.is_interpreted && std::ranges::contains(kernel.launches, kNone, &Launch::product))
    count_one(counters.kernels_interpreted);
  if (!kernel.checks.empty()) collect_checks(kernel, graph);
  for (const int buffer : kernel.last_reads) {
    if (!survivors_.is_wanted(buffer)) buffers_[buffer].reset();
  }
}

void Executor::run(Plan& plan, Graph& graph, bool is_new) {
  device_ = &device(graph.device());
  if (!plan.is_loaded) load(plan, graph.device());
  buffers_.resize(plan.buffers.size());
  survivors_.start(plan, graph);
  irreversible_.clear();
  irreversible_.reserve(plan.buffers.size());
  try {
    for (const PlannedKernel& kernel : plan.kernels) {
      if (&kernel != plan.kernels.data()) check_interrupt();
      run_kernel(plan, kernel, graph);
    }
  } catch (...) {
    for (int buffer = 0; buffer < std::ssize(buffers_); ++buffer) {
      if (!std::ranges::contains(irreversible_, buffer)) buffers_[buffer].reset();
    }
    commit(plan, graph);
    statuses_.clear();
    throw;
  }
  graph.count_computation(is_new);
  commit(plan, graph);
}

// Storing a node frees what is under it, so operands go first.
void Executor::commit(const Plan& plan, const Graph& graph) {
  for (const int buffer : plan.commit_order) {
    if (buffers_[buffer])
      store(*graph[plan.buffers[buffer].node].node, std::move(buffers_[buffer]));
  }
}

void Executor::free_scratch() {
  if (scratch_ == nullptr) return;
  device(DeviceId::cpu())
      .release(std::exchange(scratch_, nullptr), std::exchange(scratch_bytes_, 0));
}

}  // namespace brazen::jit
