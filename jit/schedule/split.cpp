#include "jit/schedule/split.h"

#include <algorithm>

#include "jit/ir/rewrite.h"

namespace brazen::jit {
namespace {

// Scalar operations below which one thread is as quick.
constexpr std::int64_t kSmallestSplitWork = 1 << 19;
constexpr std::int64_t kTasksPerThread = 2;
// Strips narrower than the first waste memory bandwidth, and than the second, lanes.
constexpr std::int64_t kWideStrip = 1024;
constexpr std::int64_t kNarrowStrip = 32;
constexpr std::int64_t kFewestBlocks = 4;

// On a GPU.
constexpr std::int64_t kThreadsPerMultiprocessor = 256;  // fewer cannot hide the latency of memory
constexpr std::int64_t kLaunchWork = 256;  // a thread does this in about the time of a launch
constexpr std::int64_t kSplitRowTerms = 16 * kSumBlock;
constexpr std::int64_t kLargestNestedResult = 1 << 22;

// Moves values into a phase of their own, ahead of the rest, which loads them.
class Cut {
 public:
  Cut(const Phase& phase, std::vector<Temporary>& temporaries)
      : phase_(phase), before_(phase), after_(phase), temporaries_(temporaries) {}

  void move(int id) { after_.replace_value(id, after_.target.add(pass(before_.copy(id), kNone))); }

  // Reductions over one axis become partial results for each block, and a reduction of those.
  void move_blocks(const std::vector<int>& reductions, std::int64_t block_length) {
    const int axis = phase_[reductions[0]].axis;
    IndexSpace& space = before_.target.space;
    const Size length = space.axes[axis].extent;
    const Size block = space.sizes().constant(block_length);
    const int block_axis = space.add_axis(divide_up(length, block));
    after_.target.space.add_axis(space.axes[block_axis].extent);
    space.axes[axis] = {block, block_axis, length};
    before_.replace_axis(axis, space.variable(block_axis) * block + space.variable(axis));
    for (const int id : reductions) after_.replace_value(id, combine(before_.copy(id), block_axis));
  }

  std::pair<Phase, Phase> finish() { return {std::move(before_.target), after_.finish()}; }

 private:
  // Stores a value of the first phase, and returns the load of it.
  Instruction pass(int value, int outermost_axis) {
    Phase& before = before_.target;
    std::vector<int> axes = members(before[value].axes & ~only(outermost_axis));
    if (outermost_axis != kNone) axes.insert(axes.begin(), outermost_axis);
    std::vector<Index> coordinates;
    std::vector<Size> shape;
    for (const int axis : axes) {
      coordinates.push_back(before.space.variable(axis));
      shape.push_back(before.space.axes[axis].extent);
    }
    Instruction access{.code = Code::store,
                       .dtype = before[value].dtype,
                       .operand_slots = {value, kNone, kNone},
                       .source = temporary_source(static_cast<int>(temporaries_.size())),
                       .array_size = before.space.volume(before[value].axes),
                       .index = before.space.flatten(coordinates, shape)};
    temporaries_.push_back({access.dtype, access.array_size});
    before.add(access);
    access.code = Code::load;
    access.operand_slots[0] = kNone;
    return access;
  }

  int combine(int partial, int block_axis) {
    Phase& after = after_.target;
    const Instruction reduction = before_.target[partial];
    const auto reduce_blocks = [&](int partials) {
      return after.add({.code = Code::reduce,
                        .dtype = reduction.dtype,
                        .op = reduction.op,
                        .operand_slots = {after.add(pass(partials, block_axis)), kNone, kNone},
                        .axis = block_axis,
                        .combines_blocks = true});
    };
    if (!is_arg_reduction(reduction.op)) return reduce_blocks(partial);

    // The first block that holds the extreme, then the position within that block.
    Instruction extreme = reduction;
    extreme.op = reduction.op == Op::argmax ? Op::max : Op::min;
    extreme.dtype = before_.target[reduction.operand_slots[0]].dtype;
    const int block = reduce_blocks(before_.target.add(extreme));
    Instruction within = pass(partial, block_axis);
    within.code = Code::gather;
    within.operand_slots[0] = block;
    within.bound = after.space.axes[block_axis].extent;
    within.stride = after.space.volume(reduction.axes & ~only(block_axis));
    within.index = within.index.without(block_axis);
    const DType dtype = reduction.dtype;
    const std::uint64_t terms = before_.target.space.axes[reduction.axis].extent.hint();
    const int length = after.add({.code = Code::constant, .dtype = dtype, .bits = terms});
    const int start = after.add_map(Op::multiply, dtype, block, length);
    return after.add_map(Op::add, dtype, start, after.add(within));
  }

  const Phase& phase_;
  Rewriter before_;
  Rewriter after_;
  std::vector<Temporary>& temporaries_;
};

// Reductions outside every loop but the tasks' that need no other such, and that share one loop.
std::vector<int> first_outermost_reductions(const Phase& phase) {
  const AxisSet independent = independent_axes(phase);
  std::vector<bool> is_later(phase.size());
  std::vector<int> found;
  for (int id = 0; id < phase.size(); ++id) {
    const Instruction& value = phase[id];
    is_later[id] = std::ranges::any_of(value.operands(), [&](int read) { return is_later[read]; });
    if (!value.is_reduce() || value.axes != independent) continue;
    if (!is_later[id] && (found.empty() || phase[found[0]].axis == value.axis)) found.push_back(id);
    is_later[id] = true;
  }
  return found;
}

// The reductions that run once for each term of the given ones.
std::vector<int> nested_reductions(const Phase& phase, const std::vector<int>& outer) {
  std::vector<bool> is_read(phase.size());
  for (const int id : outer) is_read[phase[id].operand_slots[0]] = true;
  std::vector<int> found;
  for (int id = phase.size() - 1; id >= 0; --id) {
    if (!is_read[id]) continue;
    if (phase[id].is_reduce()) {
      found.push_back(id);
    } else {
      for (const int operand : phase[id].operands()) is_read[operand] = true;
    }
  }
  return found;
}

// The stores along these axes, or else the others, as a phase of their own.
Phase select_stores(const Phase& phase, AxisSet axes, bool is_match) {
  Rewriter rewriter(phase);
  for (int id = 0; id < phase.size(); ++id) {
    if (phase[id].is_store() && (phase[id].axes == axes) == is_match) rewriter.copy(id);
  }
  return std::move(rewriter.target);
}

// Roughly how many threads the CUDA layout will find work for.
Size gpu_threads(const Schedule& schedule) {
  const Phase& phase = schedule.phase;
  const AxisSet independent = independent_axes(phase);
  const Size tasks = phase.space.volume(independent);
  const bool is_row = !is_subset(schedule.vector_axes, independent);
  Size team = phase.space.sizes().constant(1);
  for (const int axis : members(is_row ? schedule.vector_axes : phase.used_axes() & ~independent)) {
    const Size extent = phase.space.axes[axis].extent;
    if (is_row || !at_most(extent, kShortExtent)) team = maximum(team, extent / kTermsPerThread);
  }
  return is_row ? tasks * minimum(team, kMaxRowTeam) : divide_up(tasks, 4) * minimum(team, kWarp);
}

class Splitter {
 public:
  Splitter(const Target& target, bool is_hot, Kernel& kernel)
      : target_(target), is_hot_(is_hot), kernel_(kernel) {}

  void add(const Phase& phase) {
    verify(phase);
    const int lanes = target_.is_cuda ? kWarp : target_.vector_bytes / kernel_.widest_element;
    Schedule schedule = choose_schedule(phase, target_, lanes, is_hot_);
    kernel_.depends_on_heat |= !is_hot_ && depends_on_heat(phase);
    const std::optional<Halves> halves =
        target_.threads == 1 ? std::nullopt : divide(phase, schedule);
    if (!halves) return kernel_.phases.push_back(std::move(schedule));
    add(halves->first);
    add(halves->second);
  }

 private:
  using Halves = std::pair<Phase, Phase>;

  bool is_too_few_for_gpu(Size threads) const {
    return at_most(threads, kThreadsPerMultiprocessor * target_.threads);
  }

  bool has_few_tasks(const Schedule& schedule, std::int64_t strip) const {
    if (target_.is_cuda) return is_too_few_for_gpu(gpu_threads(schedule));
    const IndexSpace& space = schedule.phase.space;
    Size tasks = space.sizes().constant(1);
    for (const int axis : schedule.task_axes) {
      const Size extent = space.axes[axis].extent;
      tasks = tasks * (contains(schedule.vector_axes, axis) ? divide_up(extent, strip) : extent);
    }
    return at_most(tasks + 1, kTasksPerThread * target_.threads);
  }

  bool leaves_threads_idle(const Phase& phase, const Schedule& schedule) const {
    return has_few_tasks(schedule, kWideStrip) && !at_most(phase.work(), kSmallestSplitWork);
  }

  std::optional<Halves> divide(const Phase& phase, const Schedule& schedule) const {
    const std::vector<int> outermost = first_outermost_reductions(phase);
    if (outermost.empty()) return separate_stores(phase, schedule);
    Cut cut(phase, kernel_.temporaries);
    if (!try_cut(phase, schedule, outermost, cut)) return std::nullopt;
    return cut.finish();
  }

  // A small output, such as a mean, would leave no tasks to the large one beside it.
  std::optional<Halves> separate_stores(const Phase& phase, const Schedule& schedule) const {
    const AxisSet axes = std::ranges::find_if(phase.instructions(), &Instruction::is_store)->axes;
    const bool differ = std::ranges::any_of(phase.instructions(), [&](const Instruction& value) {
      return value.is_store() && value.axes != axes;
    });
    if (!differ || !leaves_threads_idle(phase, schedule)) return std::nullopt;
    return Halves(select_stores(phase, axes, true), select_stores(phase, axes, false));
  }

  static bool has_small_results(const Phase& phase, const std::vector<int>& reductions) {
    return std::ranges::all_of(reductions, [&](int id) {
      return at_most(phase.space.volume(phase[id].axes), kLargestNestedResult);
    });
  }

  // A GPU needs far more tasks than blocks of the outer terms give it, if each term is a long loop.
  bool should_move_first(const Phase& phase, const std::vector<int>& nested) const {
    const auto is_long = [&](int id) {
      return !at_most(phase.space.axes[phase[id].axis].extent, kShortExtent);
    };
    return target_.is_cuda && std::ranges::any_of(nested, is_long) &&
           has_small_results(phase, nested);
  }

  // Any power of two keeps the order of a sum on a GPU, so blocks shrink there if they are too few.
  std::int64_t column_block(const Schedule& schedule, Size terms) const {
    const bool are_few =
        target_.is_cuda && is_too_few_for_gpu(gpu_threads(schedule) * terms / kSumBlock);
    return are_few ? kSumBlock / 4 : kSumBlock;
  }

  bool try_cut(const Phase& phase, const Schedule& schedule, const std::vector<int>& outermost,
               Cut& cut) const {
    const Instruction& first = phase[outermost[0]];
    std::vector<int> moved = nested_reductions(phase, outermost);
    if (!first.combines_blocks) {
      const Axis& axis = phase.space.axes[first.axis];
      if (axis.block_axis != kNone || phase.space.axes.size() == kMaxAxes ||
          !leaves_threads_idle(phase, schedule)) {
        return false;
      }
      const bool is_warp_row = target_.is_cuda && contains(schedule.vector_axes, first.axis);
      const std::int64_t block = is_warp_row ? kSplitRowTerms : column_block(schedule, axis.extent);
      if (!should_move_first(phase, moved) && !at_most(axis.extent, (kFewestBlocks - 1) * block)) {
        cut.move_blocks(outermost, block);
        return true;
      }
      if (!has_few_tasks(schedule, kNarrowStrip)) return false;
      if (is_warp_row && moved.empty()) return false;  // its team already shares every stage
      if (target_.is_cuda && (at_most(phase.work() / gpu_threads(schedule), kLaunchWork) ||
                              !has_small_results(phase, moved))) {
        return false;
      }
    }

    if (moved.empty() && has_other_loops(phase, outermost)) moved = outermost;
    for (const int id : moved) cut.move(id);
    return !moved.empty();
  }

  static bool has_other_loops(const Phase& phase, const std::vector<int>& reductions) {
    for (int id = 0; id < phase.size(); ++id) {
      const bool is_other_reduction =
          phase[id].is_reduce() && std::ranges::find(reductions, id) == reductions.end();
      if (is_other_reduction ||
          (phase[id].is_store() && phase[id].axes != phase[reductions[0]].axes)) {
        return true;
      }
    }
    return false;
  }

  const Target& target_;
  bool is_hot_;
  Kernel& kernel_;
};

}  // namespace

Kernel schedule_kernel(const Phase& phase, const Target& target, bool is_hot) {
  Kernel kernel;
  kernel.widest_element = widest_element(phase);
  Splitter(target, is_hot, kernel).add(phase);
  return kernel;
}

}  // namespace brazen::jit
