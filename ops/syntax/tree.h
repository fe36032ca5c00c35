// Internal: the syntax of a scalar subset of C++. Names and types are only spelt, not resolved.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "ops/syntax/tokens.h"

namespace brazen::syntax {

// The source is outside the subset. It may still be C++.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The parser cannot go on at this token.
struct Unexpected : Unsupported {
  Unexpected(const Token& token, std::optional<std::string_view> instead);
  const char* where;                       // in the source
  std::optional<std::string_view> wanted;  // if one token would do; empty for the end
};

struct Infix {
  std::string_view symbol;
  int precedence = 0;  // higher binds tighter
  Op op{};             // the nearest primitive, whose operands > and >= swap
};
// Its precedence is 0 if the symbol is no binary operator.
Infix infix_spelt(std::string_view symbol);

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
  const char* where = nullptr;  // in the source, of a number, name, call or element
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

// `types` are the names of types beyond C++'s own. These throw Unexpected or TooDeep.
Expression parse_expression(std::span<const Token> tokens, std::vector<std::string> types = {});
Header parse_header(std::span<const Token> tokens, std::vector<std::string> types = {});
// In Dialect::index. Operators in a row do not count as nesting, so the caller bounds the length.
Expression parse_index_expression(std::string_view source);

}  // namespace brazen::syntax
