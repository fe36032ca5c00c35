// What translating one phase has made so far: its arguments, its values and their memory.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "jit/cpu/geometry.h"
#include "jit/emit/emitted.h"
#include "jit/interpret/address.h"
#include "kernels/cpu/loops/loops.h"

namespace brazen::jit {

// A block of lanes, or one element that is the same in all of them.
struct Value {
  int number = kNone;
  int offset = 0;  // of its own memory, which it need not use
  bool is_uniform = false;

  void*& in(const Frame& frame) const { return frame.values[number]; }
  char* own(const Frame& frame) const { return frame.own + offset; }
};

class Assembler {
 public:
  Assembler(const Schedule& schedule, const LoopNest& nest, const Geometry& geometry);

  const Schedule& schedule;
  const Phase& phase;
  const LoopNest& nest;
  const Geometry& geometry;
  const std::int64_t block_lanes;

  InterpretedPhase program;
  std::vector<Argument> arguments;
  std::vector<Value> values;        // by instruction, as this scope has them
  std::map<int, int> accumulators;  // by instruction, the offset of its state
  Actions* actions = nullptr;       // of this scope

  void add(Action action) const { actions->push_back(std::move(action)); }
  void add_map(cpu::MapLoop* loop, Value result, Value first, Value second = {},
               Value third = {}) const;

  int word(Argument argument);
  int word(Size size) { return word({Argument::Kind::size, size.id()}); }
  Address address(const Index& index);
  LiveExtent extent(int axis);
  Place in_array(int source, DType dtype, const Index& index);
  // Row `row` of a region, from where `axis` is: in all, or `within_strip`.
  Place in_scratch(const Region& region, int element_bytes, const Index& row, int axis,
                   bool within_strip);

  int lane_axis(int id) const { return schedule.vector_axis_of(phase[id].axes); }
  int reserve(int bytes);
  Value new_value(bool is_uniform);
  // Its block may serve another value from now on.
  void release(Value value);

 private:
  int block_bytes_;
  std::map<Argument, int> words_;
  std::vector<int> free_blocks_;
};

// Each adds the actions of one step to the current scope.

void add_load(Assembler& assembler, int id, Value result);  // or gather
void add_store(Assembler& assembler, int id);
void add_tile_move(Assembler& assembler, int number);
// Where a store's lanes go, if they can be computed there.
std::optional<Place> direct_target(Assembler& assembler, int store);

// For every instruction but a store.
void add_value(Assembler& assembler, int id, Value result);
void add_reduction_step(Assembler& assembler, const Step& step);  // begin, accumulate or end_term
void add_reduction_result(Assembler& assembler, int id, Value result);

}  // namespace brazen::jit
