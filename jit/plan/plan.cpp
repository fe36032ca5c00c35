#include "jit/plan/plan.h"

#include <algorithm>
#include <ranges>

#include "core/interruption.h"
#include "core/log.h"
#include "jit/compile/kernel_cache.h"
#include "jit/cpu/emit.h"
#include "jit/cuda/emit.h"
#include "jit/fuse/lower.h"
#include "jit/interpret/program.h"
#include "jit/interpret/translate.h"
#include "jit/plan/memory_plan.h"
#include "jit/plan/report.h"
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

// What only an explanation keeps of a kernel.
struct KernelText {
  std::string ir;
  std::string source;
};

// The passes of one generated kernel. Returns the work that counts towards a hot plan.
Size add_generated(const Graph& graph, const LoweredGroup& group, const Target& target, Plan& plan,
                   MemoryPlanner& memory, KernelText* text) {
  const Phase phase = simplify_axes(group.phase);
  const Kernel kernel = schedule_kernel(phase, target, plan.is_hot);
  const auto emit = target.is_cuda          ? emit_for_cuda
                    : target.is_interpreted ? translate_for_interpreter
                                            : emit_for_cpu;
  const EmittedKernel emitted = emit(kernel, target);
  memory.add_generated(kernel, emitted);
  add_stage(plan.kernels.back().contents, graph, group, schedule_name(kernel.phases));
  if (Logger::enabled(LogLevel::trace))
    logger().trace("kernel\n{}{}", to_string(phase), emitted.source);
  if (text != nullptr) {
    text->source += emitted.source;
    for (const Schedule& schedule : kernel.phases) {
      text->ir += (schedule.is_unrolled ? "short axes unrolled\n" : "") + to_string(schedule.phase);
    }
  }
  return kernel.depends_on_heat ? phase.work() + kLaunchWork : phase.space.sizes().constant(0);
}

void explain_refusals(const Graph& graph, const Fusion& fusion, const std::set<int>& unstored,
                      Plan& plan, Explanation& explanation) {
  for (const auto& [position, reason] : std::views::reverse(fusion.refusals)) {
    if (unstored.contains(position)) continue;
    const Node& node = graph.node(position);
    plan.refusals.emplace_back(position, reason);
    explanation.refused_merges.push_back(
        {std::string(reported_name(node)), to_string(node.site), std::string(reason)});
  }
}

void attach(Plan& plan, std::vector<ModuleRef> modules) {
  for (PlannedKernel& kernel : plan.kernels) {
    for (Launch& launch : kernel.launches) {
      if (launch.source != kNone)
        launch.function = modules[launch.source]->symbol(launch.symbol.c_str());
    }
  }
  plan.modules = std::move(modules);
  plan.sources = std::vector<std::string>();
  plan.request.reset();
  plan.is_loaded = true;
}

}  // namespace

void Launch::run(const std::int64_t* words, std::int64_t begin, std::int64_t end,
                 void* scratch) const {
  program ? (*program)(words, begin, end, scratch)
          : reinterpret_cast<PhaseFunction>(function)(words, begin, end, scratch);
}

void load(Plan& plan, DeviceId device) { attach(plan, load_modules(plan.sources, device)); }

bool load_if_ready(Plan& plan) try {
  if (plan.is_loaded) return true;
  if (!plan.request) plan.request = request_modules(plan.sources);
  if (plan.request->is_ready.load(std::memory_order_acquire)) attach(plan, plan.request->modules);
  return plan.is_loaded;
} catch (const CompileError& error) {
  give_up(*plan.request, error.what());
  return false;
}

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
  plan->is_interpreted = target.is_interpreted;
  Sizes sizes;
  const GraphShapes shapes(graph, sizes);
  const Fusion fusion = fuse(shapes);
  MemoryPlanner memory(graph, *plan);
  Size heat = sizes.constant(0);
  std::vector<LoweredGroup> groups = lower(shapes, fusion);
  std::vector<KernelText> texts;
  const auto add_kernel = [&](std::span<const LoweredGroup> stages, const Pipeline& pipeline) {
    memory.begin_kernel(naming_node(graph, stages[0]), pipeline);
    KernelText* text = explanation != nullptr ? &texts.emplace_back() : nullptr;
    for (const LoweredGroup& group : stages) {
      if (group.product == kNone) {
        heat = heat + add_generated(graph, group, target, *plan, memory, text);
        continue;
      }
      memory.add_product(group, shapes.element_count(group.product));
      add_stage(plan->kernels.back().contents, graph, group, "product");
    }
  };
  for (std::span rest(groups); !rest.empty();) {
    check_interrupt();
    const Pipeline pipeline = find_pipeline(shapes, rest, target);
    for (const LoweredGroup& group : rest.first(pipeline.first)) add_kernel({&group, 1}, {});
    add_kernel(rest.subspan(pipeline.first, pipeline.length), pipeline);
    rest = rest.subspan(pipeline.first + pipeline.length);
  }
  if (!heat.is(0)) plan->heat_per_run = heat.id();
  memory.finish(sizes);

  logger().debug("planned {} nodes as {} kernels{}", graph.size(), plan->kernels.size(),
                 is_hot                  ? ", for their short extents"
                 : target.is_interpreted ? ", to interpret"
                                         : "");
  if (explanation != nullptr) {
    for (const auto& [kernel, text] : std::views::zip(plan->kernels, texts)) {
      KernelReport& report = explanation->kernels.emplace_back(report_kernel(*plan, kernel, graph));
      report.ir = std::move(text.ir);
      report.source = std::move(text.source);
    }
    explain_refusals(graph, fusion, memory.unstored(), *plan, *explanation);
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
