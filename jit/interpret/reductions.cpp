// Drives the accumulator that a compiled kernel would have.
#include "jit/interpret/assembler.h"

namespace brazen::jit {
namespace {

struct Reduction {
  const cpu::Accumulator* calls;
  int state;
  int strip;  // the axis that its columns run along, if it has several

  void* state_in(const Frame& frame) const { return frame.own + state; }
  std::int64_t from_strip(const Frame& frame, int variable) const {
    return frame.variables[variable] - frame.variables[first_variable(strip)];
  }
  std::int64_t column(const Frame& frame) const {
    return strip == kNone ? 0 : from_strip(frame, strip);
  }
};

Reduction reduction_of(Assembler& assembler, int id) {
  const Instruction& reduction = assembler.phase[id];
  const bool is_row = contains(assembler.schedule.vector_axes, reduction.axis);
  const cpu::Accumulator& calls = cpu::accumulator(
      reduction.op, assembler.phase[reduction.operand_slots[0]].dtype, reduction.dtype,
      is_row ? cpu::Along::row : cpu::Along::columns, reduction.combines_blocks);
  const auto [state, is_new] = assembler.accumulators.try_emplace(id);
  if (is_new) state->second = assembler.reserve(calls.state_bytes);
  return {&calls, state->second, assembler.lane_axis(id)};
}

void add_beginning(Assembler& assembler, int id) {
  const int axis = assembler.phase[id].axis;
  const auto region = assembler.geometry.accumulators.find(id);
  const bool has_memory = region != assembler.geometry.accumulators.end();
  assembler.add(
      [own = reduction_of(assembler, id), terms = assembler.extent(axis),
       offset = has_memory ? assembler.word(region->second.offset) : kNone,
       pitch = has_memory ? assembler.word(region->second.pitch) : kNone](const Frame& frame) {
        cpu::Accumulator::Start start{
            terms.at(frame), frame.words[terms.length == kNone ? terms.whole : terms.length]};
        if (offset != kNone) {
          start.memory = frame.scratch + frame.words[offset];
          start.width = own.strip == kNone ? 1 : own.from_strip(frame, end_variable(own.strip));
          start.pitch = frame.words[pitch];
        }
        own.calls->begin(own.state_in(frame), start);
      });
}

}  // namespace

void add_reduction_step(Assembler& assembler, const Step& step) {
  if (step.kind == Step::Kind::begin_reduce) return add_beginning(assembler, step.id);
  const Reduction own = reduction_of(assembler, step.id);
  const Instruction& reduction = assembler.phase[step.id];
  const int axis = reduction.axis;
  if (step.kind == Step::Kind::accumulate) {
    assembler.add(
        [own, axis, terms = assembler.values[reduction.operand_slots[0]]](const Frame& frame) {
          own.calls->add(own.state_in(frame), frame.count, terms.in(frame), terms.is_uniform,
                         frame.variables[axis], own.column(frame));
        });
  } else if (own.calls->end_term != nullptr) {
    assembler.add([own, axis](const Frame& frame) {
      own.calls->end_term(own.state_in(frame), frame.variables[axis]);
    });
  }
}

void add_reduction_result(Assembler& assembler, int id, Value result) {
  assembler.add([own = reduction_of(assembler, id), result](const Frame& frame) {
    own.calls->read(own.state_in(frame), result.in(frame), frame.count, own.column(frame));
  });
}

}  // namespace brazen::jit
