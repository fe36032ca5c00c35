#include "jit/schedule/schedule.h"

#include <algorithm>
#include <limits>

#include "jit/ir/loop_order.h"

namespace brazen::jit {
namespace {

// Any that count rows, the axes of the widest store by falling stride, then the others.
std::vector<int> memory_order(const Phase& phase) {
  const Instruction* widest = nullptr;
  for (const Instruction& value : phase.instructions()) {
    if (value.is_store() &&
        (widest == nullptr || std::popcount(value.axes) > std::popcount(widest->axes))) {
      widest = &value;
    }
  }
  std::vector<int> axes = members(phase.used_axes());
  std::ranges::stable_sort(axes, std::greater{}, [&](int axis) -> std::int64_t {
    if (phase.space.axes[axis].counts_rows) return std::numeric_limits<std::int64_t>::max();
    const std::optional<Size> stride = widest->index.coefficient(axis);
    return stride ? stride->hint() : 0;
  });
  return axes;
}

// The atom of an index that moves with the axis, if that is all and it clamps or wraps a contiguous
// run.
std::optional<int> padded_atom(const IndexSpace& space, const Index& index, int axis) {
  for (const Term& term : index.terms) {
    if (term.atom < kMaxAxes || !term.coefficient.is(1)) continue;
    const DerivedAtom& atom = space.derived(term.atom);
    if (atom.stays_within_axis() && !contains(space.axes_of(index.without(term.atom)), axis) &&
        lane_access(space, atom.operand, axis).kind == LaneAccess::Kind::contiguous) {
      return term.atom;
    }
  }
  return std::nullopt;
}

}  // namespace

bool Schedule::is_task_axis(int axis) const { return std::ranges::contains(task_axes, axis); }

bool Schedule::encloses(AxisSet outer, AxisSet inner) const {
  for (const int axis : order) {
    if (contains(inner, axis)) return outer == 0;
    outer &= ~only(axis);
  }
  return true;
}

int widest_element(const Phase& phase) {
  // A cast that is only stored, and a load that is only an index, may be wider than a register.
  std::vector<bool> is_computed_with(phase.size());
  std::vector<bool> is_index(phase.size());
  for (const Instruction& value : phase.instructions()) {
    if (value.is_store()) continue;
    const bool takes_index = value.code == Code::gather || value.op == Op::narrow_index;
    std::vector<bool>& role = takes_index ? is_index : is_computed_with;
    for (const int operand : value.operands()) role[operand] = true;
  }
  int widest = 1;
  for (int id = 0; id < phase.size(); ++id) {
    const Instruction& value = phase[id];
    if (value.is_store()) continue;
    int bytes = is_half(value.dtype) ? 4 : item_size(value.dtype);
    const bool may_be_wide = value.op == Op::cast || (value.is_memory_or_scalar() && is_index[id]);
    if (may_be_wide && !is_computed_with[id]) bytes = std::min(bytes, 4);
    widest = std::max(widest, bytes);
  }
  return widest;
}

AxisSet independent_axes(const Phase& phase) {
  AxisSet common = phase.used_axes();
  for (const Instruction& value : phase.instructions()) {
    if (value.is_store() || value.is_reduce()) common &= value.axes;
  }
  return common;
}

std::vector<AxisSet> reader_loops(const Phase& phase) {
  std::vector<AxisSet> loops(phase.size());
  for (int id = phase.size() - 1; id >= 0; --id) {
    const Instruction& value = phase[id];
    const AxisSet own = value.loop_axes() | (value.is_reduce() ? 0 : loops[id]);
    for (const int operand : value.operands()) loops[operand] |= own;
  }
  return loops;
}

void order_loops(Schedule& schedule) {
  const Phase& phase = schedule.phase;
  LoopOrder order;
  for (const Instruction& value : phase.instructions()) {
    if (value.is_reduce()) order.require(value.axes, only(value.axis));
  }
  const std::vector<AxisSet> readers = reader_loops(phase);
  for (int id = 0; id < phase.size(); ++id) {
    if (!phase[id].is_reduce()) continue;
    for (const int axis : members(readers[id] & ~phase[id].axes)) {
      order.require(phase[id].axes, only(axis));
    }
  }

  const AxisSet independent = independent_axes(phase);
  std::vector<int> preferred = memory_order(phase);
  std::ranges::copy_if(preferred, std::back_inserter(schedule.task_axes),
                       [&](int axis) { return contains(independent, axis); });

  // A task holds one strip of its vector axis. The axis along which a strided access is
  // contiguous goes last, so that one tile serves its whole loop.
  AxisSet column_axes = 0;
  for (const Instruction& value : phase.instructions()) {
    const int vector_axis = schedule.vector_axis_of(value.axes);
    if (!value.is_access() || vector_axis == kNone) continue;
    for (const Term& term : value.index.terms) {
      if (term.atom < kMaxAxes && term.coefficient.is(1)) column_axes |= only(term.atom);
    }
  }
  std::ranges::stable_sort(preferred, {}, [&](int axis) {
    if (!contains(independent, axis)) return 3;
    if (contains(schedule.vector_axes, axis)) return 0;
    return contains(column_axes, axis) ? 2 : 1;
  });
  schedule.order = order.sort(preferred);
}

LaneAccess lane_access(const IndexSpace& space, const Index& index, int vector_axis) {
  using Kind = LaneAccess::Kind;
  if (contains(space.non_affine_axes(index), vector_axis)) {
    const std::optional<int> atom = padded_atom(space, index, vector_axis);
    return atom ? LaneAccess{Kind::padded, {}, *atom} : LaneAccess{Kind::irregular};
  }
  const std::optional<Size> stride = index.coefficient(vector_axis);
  if (!stride) return {Kind::uniform, space.sizes().constant(0)};
  if (stride->is(1)) return {Kind::contiguous, *stride};
  return {stride->is(-1) ? Kind::reversed : Kind::strided, *stride};
}

std::string_view schedule_name(const std::vector<Schedule>& phases) {
  if (phases.size() > 1) return "split";
  const Schedule& schedule = phases.front();
  const AxisSet reduced = schedule.phase.reduced_axes();
  if (reduced != 0) return (reduced & schedule.vector_axes) != 0 ? "row" : "column";
  return schedule.tiles.empty() ? "map" : "tile";
}

}  // namespace brazen::jit
