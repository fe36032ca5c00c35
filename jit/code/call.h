// One use of a code op, as the graph holds it.
//
// The first operand of a `code` node is a stored node whose value is a CodeCall. The rest are the
// inputs and the old values of the outputs that are written in place. With one output of a fixed
// shape, the node is that output. Otherwise it is 0-d, its value is a CodeResults, and each output
// is a `code_result` of it.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/node.h"
#include "core/pool.h"
#include "jit/code/program.h"

namespace brazen::jit {

struct CodeArray {
  DType dtype;
  Shape shape;
  int slot = 0;              // among the node's operands; 0 for a new output or an empty array
  bool is_capacity = false;  // the op says what the shape is
};

struct CodeCall : Buffer {
  std::vector<CodeArray> arrays;  // the inputs, then the outputs
  int input_count = 0;
  std::vector<std::pair<std::string, double>> data;

  // Compiler flags can be added until the op runs, so these change, under the lock.
  SpinLock lock;
  std::shared_ptr<Program> program;
  bool has_started = false;
  std::exception_ptr failure;

  std::span<const CodeArray> outputs() const { return std::span(arrays).subspan(input_count); }
  bool has_results() const { return outputs().size() != 1 || outputs()[0].is_capacity; }
};

struct CodeResults : Buffer {
  explicit CodeResults(std::size_t bytes) : Buffer(bytes) {}

  std::vector<BufferRef> values;
  std::vector<Shape> shapes;
  // Whether a value goes to its code_result alone, so that it can be written in place again.
  std::vector<bool> is_handed_over;
};

inline CodeCall& call_of(const Node& definition) {
  return static_cast<CodeCall&>(*definition.value);
}

}  // namespace brazen::jit
