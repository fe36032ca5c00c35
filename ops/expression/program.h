// Internal: a user's expression for one set of types, as a list of primitives. Translating the text
// happens once, so that each call only makes nodes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/node.h"
#include "ops/scalar.h"

namespace brazen::expression {

// The place of a step in its program.
using Value = int;

struct Step {
  Op op;  // Op::buffer for a parameter
  DType dtype;
  std::vector<Value> operands{};
  std::uint64_t bits = 0;  // the node's, or the parameter's place

  auto operator<=>(const Step&) const = default;
};

// Operands come before their readers, and the last step is the result.
using Program = std::vector<Step>;

NodeRef record(const Program& program, std::span<const NodeRef> parameters);

// Shares equal steps, and folds those on constants as far as loops and branches need.
class ProgramBuilder {
 public:
  DType dtype(Value value) const { return steps_[value].dtype; }
  std::optional<Scalar> known(Value value) const;

  Value add(Step step);
  Value constant(const Scalar& value, DType dtype);
  Value cast(Value value, DType to);
  Value select(Value condition, Value if_set, Value if_clear);
  // An element-wise op on operands of one dtype.
  Value map(Op op, std::vector<Value> operands);

  // Only the steps that the result needs.
  Program finish(Value result) const;

 private:
  Value wrapped(WideInteger value, DType dtype);
  std::optional<Value> narrowed(Value value, DType to, int depth);
  std::vector<Value> unpromoted(std::vector<Value> operands);
  std::optional<Value> fold(Op op, const std::vector<Value>& operands);

  std::vector<Step> steps_;
  std::map<Step, Value> values_;
  std::map<std::pair<Value, DType>, std::optional<Value>> narrowed_;
};

}  // namespace brazen::expression
