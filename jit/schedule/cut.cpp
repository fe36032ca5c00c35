#include "jit/schedule/cut.h"

#include "jit/ir/rewrite.h"

namespace brazen::jit {
namespace {

// Moves values into a phase of their own, ahead of the rest, which loads them.
class Cut {
 public:
  Cut(const Phase& phase, std::vector<Temporary>& temporaries)
      : phase_(phase), before_(phase), after_(phase), temporaries_(temporaries) {}

  void move(int id) { after_.replace_value(id, after_.target.add(pass(before_.copy(id), kNone))); }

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

  Halves finish() { return {std::move(before_.target), after_.finish()}; }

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

}  // namespace

Halves cut_values(const Phase& phase, const std::vector<int>& values,
                  std::vector<Temporary>& temporaries) {
  Cut cut(phase, temporaries);
  for (const int id : values) cut.move(id);
  return cut.finish();
}

Halves cut_into_blocks(const Phase& phase, const std::vector<int>& reductions,
                       std::int64_t block_length, std::vector<Temporary>& temporaries) {
  Cut cut(phase, temporaries);
  cut.move_blocks(reductions, block_length);
  return cut.finish();
}

Halves cut_stores(const Phase& phase, AxisSet axes) {
  Rewriter first(phase);
  Rewriter second(phase);
  for (int id = 0; id < phase.size(); ++id) {
    if (phase[id].is_store()) (phase[id].axes == axes ? first : second).copy(id);
  }
  return {std::move(first.target), std::move(second.target)};
}

}  // namespace brazen::jit
