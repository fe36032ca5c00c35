// Internal: what is needed to give one expression a meaning.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/device.h"
#include "ops/expression/program.h"
#include "ops/syntax/tokens.h"

namespace brazen::expression {

struct Parameter {
  std::string name;
  DType dtype;  // never a half type
};

struct Source {
  std::string_view header;
  std::string_view expression;
  std::vector<Parameter> parameters;
  DType common;  // T
  DType real;    // of literals such as 0.5, and of maths functions of integers
  // What a value of type int will be converted to, which may let it be computed in more lanes.
  DType int_result = DType::int32;
};

// Whether the token means nothing here: a CUDA qualifier, a hint, or part of an #include of a
// standard header whose scalar functions are there anyway.
bool is_ignored(const std::vector<syntax::Token>& tokens, std::size_t place);

// The source in primitives, which are vectorised. Both sides of a branch are computed and one is
// selected, and loops are unrolled. Throws syntax::Unsupported if that cannot be done.
Program translate(const Source& source);

// The source as one Op::expression, which kernels call for each element. It is compiled now, so
// that a mistake in it cannot fail a kernel that other arrays share. Throws CompileError.
Program compile(const Source& source, DeviceId device);

}  // namespace brazen::expression
