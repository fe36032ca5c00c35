#include "jit/plan/plan.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/log.h"
#include "jit/cpu/emit.h"
#include "jit/cuda/emit.h"
#include "jit/fuse/lower.h"
#include "jit/plan/memory_plan.h"
#include "jit/schedule/axes.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cuda/gpu.h"

namespace brazen::jit {
namespace {

// In scalar operations. A launch counts as some work too, so that tiny kernels can become hot.
constexpr std::int64_t kHotWork = std::int64_t{1} << 26;
constexpr std::int64_t kLaunchWork = 1 << 14;
constexpr std::size_t kMaxHeatEntries = 256;

// The last that does work, if there is one: "sum" tells a user more than "reshape".
int naming_node(const Graph& graph, const LoweredGroup& group) {
  const auto last = std::find_if(group.nodes.rbegin(), group.nodes.rend(),
                                 [&](int node) { return does_work(graph.op(node)); });
  return last != group.nodes.rend() ? *last : group.phase.instructions().back().source;
}

KernelReport report(const Graph& graph, const LoweredGroup& group, const Kernel& kernel,
                    const EmittedKernel& emitted) {
  KernelReport result;
  result.schedule = schedule_name(kernel.phases);
  result.source = emitted.source;
  for (const int position : group.nodes) {
    const Node& node = graph.node(position);
    if (node.op != Op::scalar) result.ops.emplace_back(reported_name(node));
    const std::string line = to_string(node.site);
    if (std::ranges::count(result.lines, line) == 0) result.lines.push_back(line);
  }
  std::map<int, std::int64_t> read;
  for (const Instruction& value : group.phase.instructions()) {
    const int bytes = item_size(value.dtype);
    if (value.is_store()) {
      result.bytes_written += group.phase.space.volume(value.axes).hint() * bytes;
    } else if (value.is_access()) {
      const std::int64_t touched =
          std::min(group.phase.space.volume(value.axes).hint(), value.array_size.hint()) * bytes;
      read[value.source] = std::min(read[value.source] + touched, value.array_size.hint() * bytes);
    }
  }
  for (const auto& [source, bytes] : read) result.bytes_read += bytes;
  for (const Schedule& schedule : kernel.phases) {
    result.ir += (schedule.is_unrolled ? "short axes unrolled\n" : "") + to_string(schedule.phase);
  }
  return result;
}

}  // namespace

Target target_of(DeviceId device) {
  if (device.is_cuda()) {
    const cuda::Properties& gpu = cuda::gpu(device).properties;
    return {.threads = gpu.multiprocessors, .is_cuda = true, .max_blocks = gpu.max_blocks};
  }
  return {cpu::vector_bytes(cpu::active_isa()), cpu::thread_count(),
          static_cast<std::int64_t>(cpu::last_level_cache_bytes())};
}

std::unique_ptr<Plan> make_plan(const Graph& graph, const Target& target, bool is_hot,
                                Explanation* explanation) {
  auto plan = std::make_unique<Plan>();
  plan->is_hot = is_hot;
  Sizes sizes;
  const GraphShapes shapes(graph, sizes);
  const Fusion fusion = fuse(shapes);
  MemoryPlanner memory(graph, *plan);
  Size heat = sizes.constant(0);
  for (const LoweredGroup& group : lower(shapes, fusion)) {
    const Phase phase = simplify_axes(group.phase);
    const Kernel kernel = schedule_kernel(phase, target, is_hot);
    const EmittedKernel emitted = (target.is_cuda ? emit_for_cuda : emit_for_cpu)(kernel, target);
    memory.add(kernel, emitted, naming_node(graph, group));
    if (kernel.depends_on_heat) heat = heat + phase.work() + kLaunchWork;
    if (Logger::enabled(LogLevel::trace))
      logger().trace("kernel\n{}{}", to_string(phase), emitted.source);
    if (explanation != nullptr)
      explanation->kernels.push_back(report(graph, group, kernel, emitted));
  }
  if (!heat.is(0)) plan->heat_per_run = heat.id();
  memory.finish(sizes);

  logger().debug("planned {} nodes as {} kernels{}", graph.size(), plan->kernels.size(),
                 is_hot ? ", for their short extents" : "");
  if (explanation != nullptr) {
    for (const auto& refusal : std::views::reverse(fusion.refusals)) {
      const Node& node = graph.node(refusal.node);
      explanation->refused_merges.push_back(
          {std::string(reported_name(node)), to_string(node.site), std::string(refusal.reason)});
    }
  }
  return plan;
}

bool becomes_hot(Plan& plan) {
  if (plan.heat_per_run == kNone) return false;
  if (plan.heat.size() > kMaxHeatEntries) plan.heat.clear();
  std::int64_t& heat = plan.heat[plan.sizes.short_extents()];
  heat += std::min(plan.sizes[plan.heat_per_run], kHotWork);
  if (heat < kHotWork) return false;
  heat = 0;
  return true;
}

}  // namespace brazen::jit
