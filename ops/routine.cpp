#include "ops/routine.h"

#include <memory>
#include <utility>

namespace brazen {

std::vector<Array> record_routine(std::string_view name, std::span<const Array> inputs,
                                  std::vector<ArrayType> outputs, RoutineBody on_cpu,
                                  RoutineBody on_gpu) {
  const auto routine = std::make_shared<jit::Routine>();
  routine->name = name;
  routine->outputs = std::move(outputs);
  routine->on_cpu = std::move(on_cpu);
  routine->on_gpu = std::move(on_gpu);
  const NodeRef definition = make_stored_node(DType::boolean, Shape(), routine);
  std::vector<Node*> operands = {definition.get()};
  for (const Array& input : inputs) {
    routine->is_input_empty.push_back(input.size() == 0);
    if (input.size() != 0) operands.push_back(input.node());
  }
  const bool has_one = routine->outputs.size() == 1;
  const ArrayType own = has_one ? routine->outputs[0] : ArrayType{DType::float32, Shape()};
  const NodeRef node = make_node(Op::routine, own.dtype, own.shape, operands);
  for (const Array& input : inputs) follow_placement(*node, *input.node());
  if (has_one) return {Array(node)};
  std::vector<Array> results;
  results.reserve(routine->outputs.size());
  for (int number = 0; const auto& [dtype, shape] : routine->outputs) {
    results.emplace_back(
        make_node(Op::routine_result, dtype, shape, {node.get()}, {.axis = number++}));
  }
  return results;
}

}  // namespace brazen
