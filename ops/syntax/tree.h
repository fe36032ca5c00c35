// Internal: the syntax of a scalar subset of C++. Names and types are only spelt, not resolved.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ops/syntax/tokens.h"

namespace brazen::syntax {

// The source is outside the subset. It may still be C++.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// None has a side effect.
struct Expression {
  enum class Kind : std::uint8_t {
    number,
    name,
    unary,
    binary,
    conditional,
    cast,
    call,
    element,  // of the array `text`
  } kind;
  std::string text;  // the literal, name, operator, type or function
  std::vector<Expression> operands{};
  int height = 1;
};

struct Variable {
  std::string type;
  std::string name;
  bool is_const = false;
};

struct Statement {
  enum class Kind : std::uint8_t {
    block,        // `body`, in a scope of its own
    declaration,  // of `variable`, with a value or none
    table,        // of the constant array `variable`: its length or 0, then its elements
    assignment,   // of a value to `variable.name`
    branch,       // on a value, between two statements
    loop,         // all of `body`, while a value holds
    result,       // `return` of a value
  } kind;
  Variable variable{};
  std::vector<Expression> values{};
  std::vector<Statement> body{};
};

struct Function {
  std::string name;
  std::string result_type;
  std::vector<std::string> template_types;
  std::vector<Variable> parameters;
  Statement body;  // empty if it is outside the subset
  std::size_t constants_before;
};

// What stands at namespace scope, each in order.
struct Header {
  std::vector<Statement> constants;
  std::vector<Function> functions;
};

// `types` are the names of types beyond C++'s own. These throw Unsupported, or ValueError past
// kMaxNesting.
Expression parse_expression(std::span<const Token> tokens, std::vector<std::string> types = {});
Header parse_header(std::span<const Token> tokens, std::vector<std::string> types = {});

}  // namespace brazen::syntax
