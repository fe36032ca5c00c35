// Internal: C++'s operators in terms of primitives. What C++ leaves undefined is total here.
#pragma once

#include <string_view>

#include "ops/expression/program.h"

namespace brazen::expression {

// These throw syntax::Unsupported for operands that C++ would refuse.
Value apply_unary(ProgramBuilder& builder, std::string_view symbol, Value x);
Value apply_binary(ProgramBuilder& builder, std::string_view symbol, Value x, Value y);
Value apply_conditional(ProgramBuilder& builder, Value condition, Value if_set, Value if_clear);

}  // namespace brazen::expression
