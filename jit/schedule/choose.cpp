// Picks the vector axes and the axes to unroll, by estimating the instructions that each choice
// runs.
#include <algorithm>
#include <cmath>

#include "jit/ir/rewrite.h"
#include "jit/schedule/schedule.h"

namespace brazen::jit {
namespace {

// Of an unrolled phase, which bounds its compile time.
constexpr int kMaxUnrolledCost = 400;
// Unrolling costs a compile for each extent, so it must gain this much.
constexpr double kUnrollGain = 0.85;

// Stand-ins for an extent, so that the choice depends only on its class.
constexpr double kTypicalShort = 8;
constexpr std::int64_t kMediumExtent = 512;
constexpr double kTypicalMedium = 120;
constexpr double kTypicalLong = 4000;

// In vector instructions.
constexpr double kLoopEntry = 2;  // for each address or accumulator that a vector loop sets up
constexpr double kAccumulatorInMemory = 2;
constexpr double kLaneFold = 14;
constexpr double kSerialAdd = 4;
constexpr double kTranspose = 5;
constexpr double kTransposeCall = 2;
constexpr double kLaneMove = 1.5;
constexpr double kStridedLane = 4;  // it takes a cache line for one element
constexpr double kLaneAddress = 8;

class CostModel {
 public:
  CostModel(const Phase& phase, bool is_hot) : extents_(phase.space.axes.size(), 1) {
    for (const int axis : members(phase.used_axes())) {
      const Size extent = phase.space.axes[axis].extent;
      if (at_most(extent, kShortExtent)) {
        extents_[axis] = is_hot ? static_cast<double>(pin(extent).hint()) : kTypicalShort;
      } else {
        extents_[axis] = at_most(extent, kMediumExtent) ? kTypicalMedium : kTypicalLong;
      }
    }
  }

  bool is_short(int axis) const { return extents_[axis] <= kShortExtent; }

  double cost(const Schedule& schedule) const {
    const Phase& phase = schedule.phase;
    const std::vector<AxisSet> readers = reader_loops(phase);
    double total = 0;
    for (int id = 0; id < phase.size(); ++id) {
      const Instruction& value = phase[id];
      AxisSet loops = value.loop_axes();
      // A reduction runs again for each loop of its readers that it cannot be moved out of.
      if (value.is_reduce() || value.cost() > 1) loops |= enclosing(schedule, loops, readers[id]);
      total += iterations(schedule, loops) * step_cost(schedule, id);
      if (value.is_reduce() && contains(schedule.vector_axes, value.axis)) {
        const bool is_serial = value.has_fixed_order() && is_short(value.axis);
        total += iterations(schedule, loops & ~only(value.axis)) *
                 (is_serial ? kLaneFold + kSerialAdd * extents_[value.axis] : kLaneFold);
      }
      if (value.is_access() || value.is_reduce()) {
        total += kLoopEntry * iterations(schedule, loops & ~schedule.vector_axes);
      }
    }
    std::vector<AxisSet> tile_readers(schedule.tiles.size());
    for (const auto& [id, access] : schedule.tiled) tile_readers[access.tile] |= readers[id];
    for (std::size_t number = 0; number < schedule.tiles.size(); ++number) {
      const Tile& tile = schedule.tiles[number];
      AxisSet rows = phase.space.axes_of(tile.base) | only(tile.vector_axis);
      rows |= enclosing(schedule, rows, tile_readers[number] & ~only(tile.column_axis));
      const double whole_row =
          tile.columns.constant() ? static_cast<double>(tile.columns.hint()) : kTypicalShort;
      const double columns = tile.column_axis == kNone ? whole_row : extents_[tile.column_axis];
      total += iterations(schedule, rows) * (columns + kTransposeCall) *
               (kTranspose + (tile.is_written ? 1 : 0));
    }
    return total;
  }

 private:
  static AxisSet enclosing(const Schedule& schedule, AxisSet own, AxisSet readers) {
    AxisSet outside = 0;
    for (const int axis : members(readers & ~own & ~schedule.vector_axes)) {
      if (!schedule.encloses(own, only(axis))) outside |= only(axis);
    }
    return outside;
  }

  double iterations(const Schedule& schedule, AxisSet loops) const {
    double count = 1;
    for (const int axis : members(loops)) {
      const bool is_vector = contains(schedule.vector_axes, axis);
      count *= is_vector ? std::ceil(extents_[axis] / schedule.lanes) : extents_[axis];
    }
    return count;
  }

  static double step_cost(const Schedule& schedule, int id) {
    const Instruction& value = schedule.phase[id];
    if (value.is_reduce()) {
      return value.cost() + (contains(schedule.vector_axes, value.axis) ? 0 : kAccumulatorInMemory);
    }
    if (!value.has_index() || schedule.tiled.contains(id)) return value.cost();
    const int vector_axis = schedule.vector_axis_of(value.axes);
    if (value.code == Code::gather &&
        contains(schedule.phase[value.operand_slots[0]].axes, vector_axis)) {
      return schedule.lanes * kLaneMove;
    }
    switch (lane_access(schedule.phase.space, value.index, vector_axis).kind) {
      case LaneAccess::Kind::strided:
        return value.is_access() ? schedule.lanes * kStridedLane : 2;
      case LaneAccess::Kind::irregular:
        return schedule.lanes * kLaneAddress;
      case LaneAccess::Kind::padded:
      case LaneAccess::Kind::reversed:
        return 3;
      default:
        return 1;
    }
  }

  std::vector<double> extents_;
};

Schedule complete(Phase phase, int lanes, AxisSet vector_axes, bool is_unrolled) {
  Schedule schedule{std::move(phase), lanes, vector_axes, is_unrolled};
  order_loops(schedule);
  place_tiles(schedule);
  return schedule;
}

bool can_vectorise(const Phase& phase, AxisSet chosen, int axis) {
  for (const Axis& other : phase.space.axes) {
    if (other.block_axis == axis) return false;
  }
  return std::ranges::none_of(phase.instructions(), [&](const Instruction& value) {
    return contains(value.loop_axes(), axis) &&
           ((value.loop_axes() & chosen) != 0 ||
            (value.axis == axis && value.combines_blocks && value.has_fixed_order()));
  });
}

bool can_unroll(const Phase& phase, int axis) {
  if (!can_vectorise(phase, 0, axis)) return false;
  std::int64_t cost = 0;
  for (const Instruction& value : phase.instructions()) {
    if (value.axis == axis && (is_arg_reduction(value.op) || value.combines_blocks)) return false;
    cost += value.cost() *
            (contains(value.loop_axes(), axis) ? phase.space.axes[axis].extent.hint() : 1);
  }
  return cost <= kMaxUnrolledCost;
}

struct Candidate {
  Schedule schedule;
  double cost;
};

Candidate weigh(const CostModel& model, Schedule schedule) {
  const double cost = model.cost(schedule);
  return {std::move(schedule), cost};
}

// Unrolls short axes, the best first, for as long as that pays.
Candidate unroll_greedily(const CostModel& model, Candidate current) {
  while (true) {
    const Schedule& schedule = current.schedule;
    std::optional<Candidate> best;
    for (const int axis : members(schedule.phase.used_axes() & ~schedule.vector_axes)) {
      if (!model.is_short(axis) || !can_unroll(schedule.phase, axis)) continue;
      Rewriter rewriter(schedule.phase);
      rewriter.unroll(axis);
      Candidate next =
          weigh(model, complete(rewriter.finish(), schedule.lanes, schedule.vector_axes, true));
      if (next.cost < (best ? best->cost : current.cost * kUnrollGain)) best = std::move(next);
    }
    if (!best) return current;
    current = std::move(*best);
  }
}

}  // namespace

bool depends_on_heat(const Phase& phase) {
  const std::vector<int> axes = members(phase.used_axes());
  return axes.size() > 1 && std::ranges::any_of(axes, [&](int axis) {
           return at_most(phase.space.axes[axis].extent, kShortExtent);
         });
}

Schedule choose_schedule(const Phase& phase, int lanes, bool is_hot) {
  const std::vector<int> axes = members(phase.used_axes());
  if (axes.size() <= 1) {
    const bool vectorises = !axes.empty() && can_vectorise(phase, 0, axes[0]);
    return complete(phase, lanes, vectorises ? only(axes[0]) : 0, false);
  }
  const CostModel model(phase, is_hot);
  const auto with_vector_axes = [&](AxisSet vector_axes) {
    Candidate candidate = weigh(model, complete(phase, lanes, vector_axes, false));
    return is_hot ? unroll_greedily(model, std::move(candidate)) : candidate;
  };
  // Separate loops, such as two reductions of different lengths, can each have their own.
  std::optional<Candidate> best;
  for (AxisSet chosen = 0;; chosen = best->schedule.vector_axes) {
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      if (!can_vectorise(phase, chosen, *axis)) continue;
      Candidate candidate = with_vector_axes(chosen | only(*axis));
      if (!best || candidate.cost < best->cost) best = std::move(candidate);
    }
    if (!best) return complete(phase, lanes, 0, false);
    if (best->schedule.vector_axes == chosen) return std::move(best->schedule);
  }
}

}  // namespace brazen::jit
