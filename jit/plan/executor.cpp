#include "jit/plan/executor.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/stats.h"
#include "jit/compile/kernel_cache.h"
#include "kernels/cpu/allocator.h"
#include "kernels/cpu/parallel.h"

namespace brazen::jit {
namespace {

// Between the scratch memory of two threads, so that neither prefetches the other's lines.
constexpr std::int64_t kScratchGap = 4096;

void load(Plan& plan) {
  auto modules = load_modules(plan.sources);
  for (std::size_t kernel = 0; kernel < plan.kernels.size(); ++kernel) {
    for (Launch& launch : plan.kernels[kernel].launches) {
      launch.function =
          reinterpret_cast<PhaseFunction>(modules[kernel]->symbol(launch.symbol.c_str()));
    }
  }
  plan.modules = std::move(modules);
  plan.sources = {};
}

bool is_wanted(const Plan& plan, int buffer, const Graph& graph) {
  const int node = plan.buffers[buffer].node;
  return node != kNone && graph.is_held(node);
}

}  // namespace

void throw_bad_index(const Node& check) {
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
      return reinterpret_cast<std::int64_t>(graph.node(argument.id).value->data());
    case LaunchArgument::Kind::buffer:
      return reinterpret_cast<std::int64_t>(buffers_[argument.id]->data());
    case LaunchArgument::Kind::scalar:
      return static_cast<std::int64_t>(graph.node(argument.id).attributes.bits);
    default:
      return reinterpret_cast<std::int64_t>(&graph[argument.id].node->bad_index);
  }
}

void Executor::launch(const Plan& plan, const Launch& launch, const Graph& graph) {
  arguments_.clear();
  for (const LaunchArgument& argument : launch.arguments)
    arguments_.push_back(word(plan, argument, graph));
  const int threads = static_cast<int>(plan.sizes[launch.threads]);
  std::int64_t scratch_stride = plan.sizes[launch.scratch_bytes];
  char* scratch = nullptr;
  if (scratch_stride != 0) {
    scratch_stride += kScratchGap;
    const auto bytes = static_cast<std::size_t>(scratch_stride * threads);
    if (!scratch_ || scratch_->bytes() < bytes) {
      scratch_.reset();
      scratch_ = std::make_unique<Buffer>(cpu::device(), bytes);
    }
    scratch = static_cast<char*>(scratch_->data());
  }
  cpu::parallel_for(plan.sizes[launch.task_count], threads,
                    [&](std::int64_t begin, std::int64_t end, int thread) {
                      launch.function(arguments_.data(), begin, end,
                                      scratch + thread * scratch_stride);
                    });
}

void Executor::run_kernel(const Plan& plan, const PlannedKernel& kernel, const Graph& graph) {
  for (const int buffer : kernel.first_writes) {
    const int reused = plan.buffers[buffer].may_overwrite;
    if (reused != kNone && !is_wanted(plan, reused, graph)) {
      buffers_[buffer] = buffers_[reused];
    } else {
      buffers_[buffer] =
          std::make_shared<Buffer>(cpu::device(), plan.sizes[plan.buffers[buffer].bytes]);
    }
  }
  for (const Launch& each : kernel.launches) launch(plan, each, graph);
  counters.kernels_launched.fetch_add(1, std::memory_order_relaxed);
  for (const int check : kernel.checks) {
    if (graph.node(check).bad_index != 0) throw_bad_index(graph.node(check));
  }
  for (const int buffer : kernel.last_reads) {
    if (!is_wanted(plan, buffer, graph)) buffers_[buffer].reset();
  }
}

void Executor::run(Plan& plan, Graph& graph) {
  if (plan.modules.empty()) load(plan);
  buffers_.resize(plan.buffers.size());
  try {
    for (const PlannedKernel& kernel : plan.kernels) run_kernel(plan, kernel, graph);
  } catch (...) {
    buffers_.clear();
    throw;
  }
  graph.count_computation();
  // Storing a node frees what is under it, so operands go first.
  for (const int buffer : plan.commit_order) {
    if (buffers_[buffer])
      store(*graph[plan.buffers[buffer].node].node, std::move(buffers_[buffer]));
  }
}

void Executor::free_scratch() { scratch_.reset(); }

}  // namespace brazen::jit
