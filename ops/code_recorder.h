// Internal: records the nodes of one code op. jit/code/call.h describes them.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "core/ancestry.h"
#include "core/array.h"
#include "jit/code/call.h"

namespace brazen {

// It bounds the size of a kernel's parameters too.
inline constexpr int kMostCodeArrays = 256;

// Inputs must be added before outputs.
class CodeRecorder {
 public:
  explicit CodeRecorder(std::size_t array_count);

  void add_input(Node& input);
  void add_output(DType dtype, Shape shape);
  // It is one array with any input that has the same node.
  void add_in_place(Node& old);
  jit::CodeCall& call() const { return *call_; }

  // Where the op will run.
  DeviceId device() const { return placed_.value_or(flags().device()); }
  // The `code` node.
  NodeRef record(const jit::CodeDefinition& definition, DeviceId device);

 private:
  int add_operand(Node& node);

  std::shared_ptr<jit::CodeCall> call_ = std::make_shared<jit::CodeCall>();
  std::vector<Node*> operands_;
  std::optional<DeviceId> placed_;
};

// Output `number` of a `code` node, which must be stored if that has a capacity.
NodeRef code_output(const NodeRef& node, const jit::CodeCall& call, int number);

// For the `code` at `position`, from the gradients of some of its outputs to that of one operand.
// Throws ValueError if the op has no source for it.
Array code_gradient(Ancestry& ancestry, int position, int slot,
                    const std::map<int, Array>& of_outputs);

}  // namespace brazen
