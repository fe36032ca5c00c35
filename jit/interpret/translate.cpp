#include "jit/interpret/translate.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/interruption.h"
#include "jit/interpret/assembler.h"
#include "kernels/cpu/loops/moves.h"

namespace brazen::jit {
namespace {

class Translator : Assembler {
 public:
  Translator(const Schedule& schedule, const LoopNest& nest, const Geometry& geometry)
      : Assembler(schedule, nest, geometry), is_read_by_lanes_(phase.size()) {
    for (const Instruction& reader : phase.instructions()) {
      if ((reader.loop_axes() & schedule.vector_axes) == 0) continue;
      for (const int operand : reader.operands()) is_read_by_lanes_[operand] = true;
    }
  }

  EmittedPhase translate() && {
    actions = &program.each_task;
    add_task_decoding();
    add_steps(0);
    if (geometry.streaming != Streaming::none)
      add([](const Frame& /*frame*/) { cpu::finish_streaming(); });
    program.table_offset = reserve(std::ssize(program.value_offsets) * sizeof(void*));
    const Size scratch_bytes = geometry.scratch_bytes + program.own_bytes;
    return {.arguments = std::move(arguments),
            .task_count = geometry.task_count,
            .threads = geometry.threads,
            .scratch_bytes = scratch_bytes,
            .program = std::make_shared<InterpretedPhase>(std::move(program))};
  }

 private:
  // A task is one span of each task axis. The last axis varies fastest.
  void add_task_decoding() {
    struct Digit {
      int axis;
      int span;
      int spans;
      int extent;
    };
    std::vector<Digit> digits;
    for (const int axis : std::views::reverse(schedule.task_axes)) {
      const Size extent = phase.space.axes[axis].extent;
      const Size span = geometry.spans.at(axis);
      digits.push_back({axis, word(span), word(divide_up(extent, span)), word(extent)});
    }
    add([digits = std::move(digits)](Frame& frame) {
      std::int64_t rest = frame.task;
      for (const auto [axis, span, spans, extent] : digits) {
        const std::int64_t first = rest % frame.words[spans] * frame.words[span];
        rest /= frame.words[spans];
        frame.variables[first_variable(axis)] = first;
        frame.variables[end_variable(axis)] =
            std::min(first + frame.words[span], frame.words[extent]);
      }
    });
  }

  void add_loop(int id) {
    const Scope& scope = nest.scopes[id];
    const int axis = scope.axis;
    Actions body;
    Actions* const outer = std::exchange(actions, &body);
    std::vector<Value> outer_values = values;
    if (geometry.is_long) add([](const Frame& /*frame*/) { check_interrupt(); });
    add_steps(id);
    values = std::move(outer_values);
    actions = outer;

    const int first = first_variable(axis);
    const int end = end_variable(axis);
    if (scope.kind == Scope::Kind::strips) {
      return add([=, body = std::move(body), extent = extent(axis),
                  span = word(geometry.spans.at(axis))](Frame& frame) {
        for (std::int64_t at = 0, all = extent.at(frame); at < all; at += frame.words[span]) {
          frame.variables[first] = at;
          frame.variables[end] = std::min(at + frame.words[span], all);
          run(body, frame);
        }
      });
    }
    add([=, body = std::move(body), extent = extent(axis),
         has_range = geometry.spans.contains(axis),
         step = scope.kind == Scope::Kind::lanes ? block_lanes : 1](Frame& frame) {
      if (!has_range) {
        frame.variables[first] = 0;
        frame.variables[end] = extent.at(frame);
      }
      for (std::int64_t at = frame.variables[first], last = frame.variables[end]; at < last;
           at += step) {
        frame.variables[axis] = at;
        frame.count = std::min(step, last - at);
        run(body, frame);
      }
      frame.count = 1;
    });
  }

  Place slot_place(int number) {
    const Slot& slot = nest.slots[number];
    Index row = phase.space.constant(0);
    Size rows = phase.space.sizes().constant(1);
    for (const int axis : members(slot.scalar_axes)) {
      row = row + phase.space.variable(axis) * rows;
      rows = rows * phase.space.axes[axis].extent;
    }
    return in_scratch(geometry.slots[number], block_bytes(slot.value), row, lane_axis(slot.value),
                      !slot.spans_whole_axis);
  }

  int block_bytes(int id) const { return item_size(cpu::block_type(phase[id].dtype)); }

  // The values that a step reads.
  std::span<const int> reads(const Step& step) const {
    if (step.kind == Step::Kind::keep) return {&nest.slots[step.id].value, 1};
    const bool reads_operands = step.kind == Step::Kind::accumulate ||
                                (step.kind == Step::Kind::compute && !phase[step.id].is_reduce());
    return reads_operands ? phase[step.id].operands() : std::span<const int>();
  }

  // Lanes that are only to be copied to memory are computed there. These are the places by value,
  // and the steps that they make needless.
  struct Targets {
    std::map<int, Place> places;
    std::set<const Step*> copies;
  };
  Targets find_targets(const Scope& scope) {
    Targets targets;
    std::set<int> computed;
    for (const Step& step : scope.steps) {
      const bool computes = step.kind == Step::Kind::compute;
      if (computes && !phase[step.id].is_access()) computed.insert(step.id);
      const bool keeps = step.kind == Step::Kind::keep;
      if (!keeps && !(computes && phase[step.id].is_store())) continue;
      const int value = reads(step).front();
      if (!computed.contains(value)) continue;
      std::optional<Place> place = keeps ? slot_place(step.id) : direct_target(*this, step.id);
      if (place && targets.places.emplace(value, std::move(*place)).second)
        targets.copies.insert(&step);
    }
    return targets;
  }

  void point(Value value, Place place) const {
    add([value, place = std::move(place)](const Frame& frame) {
      value.in(frame) = place.at(frame);
    });
  }

  template <class Compute>
  void define(int id, const Compute& compute) {
    const Value value = new_value(lane_axis(id) == kNone);
    compute(value);
    values[id] = value;
    if (value.is_uniform && is_read_by_lanes_[id]) {
      add([value, spread = cpu::moves_of(block_bytes(id)).spread](const Frame& frame) {
        spread(value.in(frame));
      });
    }
  }

  void add_computation(int id, const Targets& targets) {
    const Code code = phase[id].code;
    if (code == Code::store) return add_store(*this, id);
    const bool is_scalar = code == Code::constant || code == Code::parameter;
    Actions* const scope = std::exchange(actions, is_scalar ? &program.once : actions);
    define(id, [&](Value value) {
      if (const auto place = targets.places.find(id); place != targets.places.end())
        point(value, place->second);
      add_value(*this, id, value);
    });
    actions = scope;
  }

  void add_keeping(int slot) {
    const int id = nest.slots[slot].value;
    add([place = slot_place(slot), value = values[id], copy = cpu::moves_of(block_bytes(id)).copy](
            const Frame& frame) { copy(place.at(frame), 1, value.in(frame), 1, frame.count); });
  }

  void add_reload(int slot) {
    const int id = nest.slots[slot].value;
    define(id, [&](Value value) {
      if (!value.is_uniform) return point(value, slot_place(slot));
      add([place = slot_place(slot), value, copy = cpu::moves_of(block_bytes(id)).copy](
              const Frame& frame) { copy(value.in(frame), 1, place.at(frame), 1, 1); });
    });
  }

  void add_step(const Step& step, const Targets& targets) {
    switch (step.kind) {
      case Step::Kind::loop:
        return add_loop(step.id);
      case Step::Kind::compute:
        return add_computation(step.id, targets);
      case Step::Kind::keep:
        return add_keeping(step.id);
      case Step::Kind::reload:
        return add_reload(step.id);
      case Step::Kind::open_tile:
        return schedule.tiles[step.id].is_written ? void() : add_tile_move(*this, step.id);
      case Step::Kind::close_tile:
        return add_tile_move(*this, step.id);
      default:
        return add_reduction_step(*this, step);
    }
  }

  void add_steps(int id) {
    const Scope& scope = nest.scopes[id];
    const Targets targets = scope.kind == Scope::Kind::lanes ? find_targets(scope) : Targets{};
    std::map<int, const Step*> last_readers;
    for (const Step& step : scope.steps) {
      for (const int value : reads(step)) last_readers[value] = &step;
    }
    for (const Step& step : scope.steps) {
      if (!targets.copies.contains(&step)) add_step(step, targets);
      for (const int value : reads(step)) {
        if (last_readers[value] != &step) continue;
        last_readers[value] = nullptr;
        release(values[value]);
      }
    }
  }

  std::vector<bool> is_read_by_lanes_;
};

}  // namespace

EmittedKernel translate_for_interpreter(const Kernel& kernel, const Target& target) {
  EmittedKernel translated;
  for (const Schedule& schedule : kernel.phases) {
    const LoopNest nest = build_loop_nest(schedule, SlotStorage::scratch_memory);
    const Geometry geometry = plan_geometry(schedule, nest, target, kernel.widest_element);
    translated.phases.push_back(Translator(schedule, nest, geometry).translate());
  }
  return translated;
}

}  // namespace brazen::jit
