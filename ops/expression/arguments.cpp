#include "ops/expression/arguments.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "ops/expression.h"
#include "ops/expression/library.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/syntax/tokens.h"

namespace brazen::expression {
namespace {

bool is_reserved(std::string_view name) {
  return name == "T" || name == "out" || name == "dout" || name == "std" || name == "brazen" ||
         syntax::is_keyword(name) || syntax::is_type_word(name) ||
         number_named(name, DType::float64);
}

Argument parse_argument(std::string_view text) {
  std::vector<syntax::Token> tokens = syntax::tokenize(text);
  tokens.pop_back();
  if (tokens.empty() || tokens.back().kind != syntax::Token::Kind::name) {
    fail<ValueError>("'{}' is not an argument; list them as in \"x, y, int n\"", text);
  }
  Argument argument{std::string(tokens.back().text), std::nullopt};
  if (is_reserved(argument.name)) {
    fail<ValueError>("an argument cannot be named '{}', which has a meaning", argument.name);
  }
  tokens.pop_back();
  const std::string type =
      fmt::format("{}", fmt::join(tokens | std::views::transform(&syntax::Token::text), " "));
  if (type.empty() || type == "T") return argument;
  argument.declared = syntax::type_named(type);
  if (!argument.declared) {
    fail<ValueError>("'{}' cannot have the type '{}'; use bool, int, float, uint8_t or the like",
                     argument.name, type);
  }
  return argument;
}

// As common_type does: floats, if there are any, decide alone.
struct Promotion {
  DType floats = DType::boolean;
  DType others = DType::boolean;
  bool is_empty = true;

  void add(DType dtype) {
    DType& common = is_float(dtype) ? floats : others;
    common = promote_types(common, dtype);
    is_empty = false;
  }
  DType result() const { return is_float(floats) ? floats : others; }
};

}  // namespace

std::vector<Argument> parse_arguments(std::string_view text) {
  std::vector<Argument> arguments;
  for (const auto part : std::views::split(text, ',')) {
    Argument argument = parse_argument(std::string_view(part));
    if (std::ranges::contains(arguments, argument.name, &Argument::name)) {
      fail<ValueError>("two arguments are named '{}'", argument.name);
    }
    arguments.push_back(std::move(argument));
  }
  if (arguments.empty() || arguments.size() > Elementwise::kMaxArguments) {
    fail<ValueError>("there must be 1 to {} arguments, not {}", Elementwise::kMaxArguments,
                     arguments.size());
  }
  return arguments;
}

CallTypes call_types(std::span<const Argument> arguments, std::span<const Operand> operands) {
  Promotion arrays;
  Promotion declared;
  for (const auto& [argument, operand] : std::views::zip(arguments, operands)) {
    if (argument.declared) {
      declared.add(*argument.declared);
    } else if (!operand.is_scalar()) {
      arrays.add(operand.dtype());
    }
  }
  DType common = (arrays.is_empty ? declared : arrays).result();
  for (const auto& [argument, operand] : std::views::zip(arguments, operands)) {
    if (!argument.declared && operand.is_scalar()) common = promote_types(common, operand.scalar());
  }
  return {common, is_float(common) ? common : float_type(declared.result())};
}

DType result_dtype(CallTypes types, DType value) {
  if (is_float(value)) return types.floating;
  const bool is_only_promoted = is_integer(types.common) && value == syntax::promoted(types.common);
  return is_only_promoted ? types.common : value;
}

}  // namespace brazen::expression
