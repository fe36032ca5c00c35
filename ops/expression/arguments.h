// Internal: an element-wise op's arguments, and the dtypes that one call gives them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ops/operand.h"

namespace brazen::expression {

struct Argument {
  std::string name;
  std::optional<DType> declared;
};

// From "x, y, int n". Throws ValueError.
std::vector<Argument> parse_arguments(std::string_view text);

struct CallTypes {
  DType common;    // what the arguments without a type promote to
  DType floating;  // what a float result is given in
};
CallTypes call_types(std::span<const Argument> arguments, std::span<const Operand> operands);

// For an expression whose value has the C++ type `value`.
DType result_dtype(CallTypes types, DType value);

}  // namespace brazen::expression
