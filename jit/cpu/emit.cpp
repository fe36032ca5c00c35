#include "jit/cpu/emit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "jit/compile/digest.h"
#include "jit/cpu/segments.h"
#include "jit/cpu/statements.h"
#include "jit/emit/scalar_function.h"

namespace brazen::jit {
namespace {

constexpr int kRowsAhead = 4;
constexpr std::int64_t kLongestUnwatchedRow = 1 << 20;

// Writes the function of one phase.
class PhaseWriter : SourceText {
 public:
  explicit PhaseWriter(Symbols& symbols) : symbols_(symbols) {}

  // Without its name.
  std::string function() {
    open("for (i64 task = begin; task < end; ++task)");
    watch_for_interrupt();
    decode_task();
    write_steps(0);
    close();
    if (symbols_.geometry.streams) write("stream_fence();");
    return fmt::format("(const i64* arguments, i64 begin, i64 end, char* scratch) {{\n{}{}}}\n",
                       symbols_.declarations(), text());
  }

 private:
  std::string span(int axis) { return symbols_.size(symbols_.geometry.spans.at(axis), "span"); }

  void watch_for_interrupt() {
    if (!symbols_.geometry.is_long) return;
    write(fmt::format("if (is_set({})) return stream_fence();",
                      symbols_.word({Argument::Kind::interrupt, 0})));
  }

  // A strip or a modest row is over soon, and its loop should stay tight.
  bool may_run_long(const Scope& scope) const {
    if (scope.kind != Scope::Kind::lanes) return true;
    return symbols_.geometry.is_long && !symbols_.geometry.spans.contains(scope.axis) &&
           !at_most(symbols_.schedule.phase.space.axes[scope.axis].extent, kLongestUnwatchedRow);
  }

  void write_end(int axis) {
    const std::string extent = symbols_.extent(axis);
    write(fmt::format("const i64 {} = lesser({} + {}, {});", symbols_.end(axis),
                      symbols_.first(axis), span(axis), extent));
  }

  // A task is one span of each task axis. The last axis varies fastest.
  void decode_task() {
    const std::vector<int>& axes = symbols_.schedule.task_axes;
    std::string rest = "task";
    for (const int axis : std::views::reverse(axes)) {
      std::string number = rest;
      if (axis != axes.front()) {
        const Size extent = symbols_.schedule.phase.space.axes[axis].extent;
        const std::string count =
            symbols_.size(divide_up(extent, symbols_.geometry.spans.at(axis)), "spans");
        number += " % " + count;
        rest += " / " + count;
      }
      write(fmt::format("const i64 {} = {} * {};", symbols_.first(axis), number, span(axis)));
      write_end(axis);
    }
  }

  // Streaming needs whole cache lines, so such a loop starts with as many lanes as reach the next
  // one. Loops that accumulate or fill scratch memory must keep their lanes in place.
  int store_to_align(const Scope& scope) const {
    const Schedule& schedule = symbols_.schedule;
    if (!symbols_.geometry.streams) return kNone;
    int found = kNone;
    for (const Step& step : scope.steps) {
      if (step.kind == Step::Kind::reload) continue;
      if (step.kind != Step::Kind::compute) return kNone;
      const Instruction& value = schedule.phase[step.id];
      if (!value.is_store()) continue;
      if (lane_access(schedule.phase.space, value.index, scope.axis).kind !=
          LaneAccess::Kind::contiguous) {
        return kNone;
      }
      found = step.id;
    }
    // A dense output with one axis starts aligned, and so does each of its strips.
    const bool starts_aligned =
        found != kNone && schedule.phase[found].index == schedule.phase.space.variable(scope.axis);
    return starts_aligned ? kNone : found;
  }

  void declare_rows(int loop) {
    const Schedule& schedule = symbols_.schedule;
    const Scope& scope = symbols_.nest.scopes[loop];
    for (const auto& [kind, id] : scope.steps) {
      if (kind != Step::Kind::compute) continue;
      const Instruction& value = schedule.phase[id];
      if ((value.code != Code::load && !value.is_store()) ||
          lane_access(schedule.phase.space, value.index, scope.axis).kind !=
              LaneAccess::Kind::contiguous) {
        continue;
      }
      const std::string name = fmt::format("row{}_{}", loop, id);
      write(fmt::format("auto* const {} = opaque({});", name, row_address(symbols_, id)));
      symbols_.rows[id] = name;
    }
  }

  void write_loop(int id) {
    const Scope& scope = symbols_.nest.scopes[id];
    const std::string position = Symbols::position(scope.axis);
    const std::string first = symbols_.first(scope.axis);
    const std::string end = symbols_.end(scope.axis);
    if (scope.kind == Scope::Kind::strips) {
      const std::string extent = symbols_.extent(scope.axis);
      open(
          fmt::format("for (i64 {0} = 0; {0} < {1}; {0} += {2})", first, extent, span(scope.axis)));
      write_end(scope.axis);
    } else if (scope.kind == Scope::Kind::scalar) {
      open(fmt::format("for (i64 {0} = {1}; {0} < {2}; ++{0})", position, first, end));
    } else if (const int store = store_to_align(scope); store != kNone) {
      declare_rows(id);
      open(
          fmt::format("for (i64 {0} = {1}, next = {0} + lanes_to_align({3}); {0} < {2};\n"
                      "     {0} = next, next += kLanes)",
                      position, first, end, access_address(symbols_, store)));
      write(fmt::format("const int live = lesser(next, {}) - {};", end, position));
    } else {
      open(fmt::format("for (i64 {0} = {1}; {0} < {2}; {0} += kLanes)", position, first, end));
      write(fmt::format("const int live = lesser({} - {}, kLanes);", end, position));
    }
    if (may_run_long(scope)) watch_for_interrupt();
    write_steps(id);
    if (scope.kind == Scope::Kind::lanes) {
      write_prefetches(scope);
      prefetch_next_rows(id);
    }
    symbols_.rows.clear();
    close();
  }

  // Going down a strip touches a short run of each row, which the processor does not foresee.
  void write_prefetches(const Scope& scope) {
    const Schedule& schedule = symbols_.schedule;
    const Scope& rows = symbols_.nest.scopes[scope.parent];
    const bool goes_down_strip =
        contains(schedule.phase.reduced_axes(), rows.axis) || !schedule.tiles.empty();
    if (rows.kind != Scope::Kind::scalar || !contains(rows.bound, scope.axis) || !goes_down_strip)
      return;
    for (const Step& step : scope.steps) {
      if (step.kind != Step::Kind::compute || schedule.phase[step.id].code != Code::load) continue;
      const Instruction& load = schedule.phase[step.id];
      const std::optional<Size> row_stride = load.index.coefficient(rows.axis);
      if (!row_stride || load.axes != rows.bound ||
          lane_access(schedule.phase.space, load.index, scope.axis).kind !=
              LaneAccess::Kind::contiguous) {
        continue;
      }
      const std::string address = access_address(symbols_, step.id);
      write(fmt::format("__builtin_prefetch({} + {});", address,
                        symbols_.size(*row_stride * kRowsAhead, "ahead")));
    }
  }

  int cost_of(const Scope& loop) const {
    int cost = 0;
    for (const auto& [kind, id] : loop.steps) {
      if (kind == Step::Kind::compute) cost += symbols_.schedule.phase[id].cost();
    }
    return cost;
  }

  // Memory would be idle while a stage computes, and one stream does not keep it busy anyway. So
  // the costliest stage fetches the next row.
  void prefetch_next_rows(int loop) {
    const Schedule& schedule = symbols_.schedule;
    const std::vector<Scope>& scopes = symbols_.nest.scopes;
    const Scope& rows = scopes[scopes[loop].parent];
    const int axis = scopes[loop].axis;
    if (!symbols_.geometry.has_rows_in_memory || rows.kind != Scope::Kind::scalar ||
        !schedule.is_task_axis(rows.axis) || contains(rows.bound, axis)) {
      return;
    }
    std::vector<int> stages;
    for (const auto& [kind, id] : rows.steps) {
      if (kind == Step::Kind::loop && scopes[id].axis == axis) stages.push_back(id);
    }
    if (std::ranges::max(stages, {}, [&](int id) { return cost_of(scopes[id]); }) != loop) {
      return;
    }
    std::set<int> sources;
    for (int id = 0; id < schedule.phase.size(); ++id) {
      const Instruction& load = schedule.phase[id];
      const std::optional<Size> row_stride = load.index.coefficient(rows.axis);
      if (load.code != Code::load || !row_stride ||
          !is_subset(load.axes, rows.bound | only(axis)) ||
          lane_access(schedule.phase.space, load.index, axis).kind !=
              LaneAccess::Kind::contiguous ||
          !sources.insert(load.source).second) {
        continue;
      }
      const std::string address = access_address(symbols_, id);
      write(fmt::format("__builtin_prefetch({} + {}, 0, 2);", address, symbols_.size(*row_stride)));
    }
  }

  void write_steps(int scope) {
    for (const Step& step : symbols_.nest.scopes[scope].steps) {
      if (step.kind == Step::Kind::loop) {
        write_loop(step.id);
      } else {
        write(print_step(symbols_, symbols_.nest.scopes[scope], step));
      }
    }
  }

  Symbols& symbols_;
};

// Only the prelude files that the kernel calls into, since parsing is much of a compile.
std::string preamble(const Kernel& kernel) {
  std::set<std::string_view> files = {"loop"};
  for (const Schedule& schedule : kernel.phases) {
    for (const Instruction& value : schedule.phase.instructions()) {
      if (value.is_reduce()) files.insert("reduce");
      if (value.code != Code::map) continue;
      files.insert(info(value.op).prelude);
      if (is_half(value.dtype)) files.insert("convert");
    }
  }
  std::string text = fmt::format("#define BRAZEN_LANES {}\n#define BRAZEN_MASK_BYTES {}\n",
                                 kernel.phases.front().lanes, kernel.widest_element);
  for (const std::string_view file : files) {
    text += fmt::format("#include \"kernels/cpu/prelude/{}.h\"\n", file);
  }
  return text + scalar_definitions(kernel, false) + "#include \"kernels/cpu/prelude/module.h\"\n";
}

bool calls_user_function(const Kernel& kernel) {
  return std::ranges::any_of(kernel.phases, [](const Schedule& schedule) {
    return std::ranges::contains(schedule.phase.instructions(), Op::expression, &Instruction::op);
  });
}

}  // namespace

// Kernels that begin alike may be compiled as one file. So a function is named after the whole of
// its kernel, and a kernel with a user's definitions begins as no other does.
EmittedKernel emit_for_cpu(const Kernel& kernel, const Target& target) {
  EmittedKernel emitted{preamble(kernel), {}};
  std::vector<std::string> functions;
  for (const Schedule& schedule : kernel.phases) {
    LoopNest nest = build_loop_nest(schedule, SlotStorage::scratch_memory);
    segment_long_loops(schedule.phase, nest);
    const Geometry geometry = plan_geometry(schedule, nest, target, kernel.widest_element);
    Symbols symbols(schedule, nest, geometry);
    functions.push_back(PhaseWriter(symbols).function());
    emitted.phases.push_back(
        {"", symbols.arguments(), geometry.task_count, geometry.threads, geometry.scratch_bytes});
  }
  const std::uint64_t name =
      Digest::of(fmt::format("{}{}", emitted.source, fmt::join(functions, ""))).low;
  if (calls_user_function(kernel)) emitted.source.insert(0, fmt::format("// {:016x}\n", name));
  for (const auto [number, phase] : std::views::enumerate(emitted.phases)) {
    phase.symbol = fmt::format("phase{}_{:016x}", number, name);
    emitted.source +=
        fmt::format("\nextern \"C\" BRAZEN_EXPORT void {}{}", phase.symbol, functions[number]);
  }
  return emitted;
}

}  // namespace brazen::jit
