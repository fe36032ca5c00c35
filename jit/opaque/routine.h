// A function that is built with the library, such as a sort or a factorisation, as an op.
//
// The first operand of a `routine` node is a stored node whose value is a Routine, and the rest are
// the inputs that have elements. With one output, the node is that output. Otherwise it is 0-d, and
// each output is a `routine_result` of it.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/explanation.h"
#include "core/node.h"

namespace brazen::jit {

// Dense and row-major, on `device`. An array with no elements has a null address.
struct RoutineCall {
  std::span<const void* const> inputs;
  std::span<void* const> outputs;  // not yet set
  DeviceId device;
  std::string_view name;
  Site site;

  template <class T>
  const T* input(int number) const {
    return static_cast<const T*>(inputs[number]);
  }
  template <class T>
  T* output(int number) const {
    return static_cast<T*>(outputs[number]);
  }
};

// It must give the same values whenever it runs, since history may run it again. It holds no
// arrays, calls no op, and runs under the evaluator's lock.
using RoutineBody = std::function<void(const RoutineCall&)>;

struct ArrayType {
  DType dtype;
  Shape shape;
};

struct Routine : Buffer {
  std::string_view name;
  std::vector<bool> is_input_empty;
  std::vector<ArrayType> outputs;
  RoutineBody on_cpu;
  RoutineBody on_gpu;  // without one, the values visit the host
};

// Stores a `routine` or a `routine_result` whose operands are stored. The message of a ValueError
// or a LinAlgError gains the routine's name and line.
void run_routine(Node& node);

KernelReport report_routine(const Node& node);

}  // namespace brazen::jit
