#include "ops/syntax/expression_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ops/syntax/types.h"

namespace brazen::syntax {
namespace {

using Kind = Expression::Kind;

// clang-format off
constexpr std::array<std::pair<std::string_view, int>, 18> kPrecedences = {{
    {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4}, {"&", 5}, {"==", 6}, {"!=", 6},
    {"<", 7}, {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8},
    {"+", 9}, {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}}};
// clang-format on

int precedence(std::string_view symbol) {
  for (const auto& [candidate, level] : kPrecedences) {
    if (candidate == symbol) return level;
  }
  return 0;
}

}  // namespace

Expression ExpressionParser::joined(Kind kind, std::string_view text,
                                    std::vector<Expression> operands) {
  int height = 1;
  for (const Expression& operand : operands) height = std::max(height, operand.height + 1);
  if (height > kMaxNesting) refuse_nesting();
  return {kind, std::string(text), std::move(operands), height};
}

const Token& ExpressionParser::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

bool ExpressionParser::accept(std::string_view text) {
  if (peek().text != text) return false;
  ++next_;
  return true;
}

void ExpressionParser::expect(std::string_view text) {
  if (!accept(text)) refuse();
}

void ExpressionParser::refuse() const {
  if (peek().kind == Token::Kind::end) throw Unsupported("it ends too early");
  throw Unsupported(fmt::format("'{}' is unexpected", peek().text));
}

bool ExpressionParser::is_type(std::string_view word) const {
  return is_type_word(word) || std::ranges::contains(types_, word);
}

std::string ExpressionParser::new_name() {
  const Token& token = peek();
  if (token.kind != Token::Kind::name || is_type(token.text) || is_keyword(token.text)) refuse();
  ++next_;
  return std::string(token.text);
}

std::optional<std::string> ExpressionParser::accept_type() {
  if (peek().text == "std" && peek(1).text == "::" && is_type(peek(2).text)) next_ += 2;
  if (!is_type(peek().text)) return std::nullopt;
  std::string type(peek().text);
  for (++next_; is_type(peek().text); ++next_) type += fmt::format(" {}", peek().text);
  return type;
}

// NOLINTBEGIN(misc-no-recursion): each Level bounds it.
std::vector<Expression> ExpressionParser::list(std::string_view closer) {
  std::vector<Expression> items;
  while (!accept(closer)) {
    if (!items.empty()) expect(",");
    if (closer == "}" && accept(closer)) break;
    items.push_back(expression());
  }
  return items;
}

Expression ExpressionParser::expression() {
  const Level level(*this);
  Expression condition = binary(1);
  if (!accept("?")) return condition;
  Expression if_set = expression();
  expect(":");
  return joined(Kind::conditional, "?", std::move(condition), std::move(if_set), expression());
}

Expression ExpressionParser::binary(int loosest) {
  Expression left = unary();
  while (precedence(peek().text) >= loosest) {
    const std::string_view symbol = peek().text;
    ++next_;
    const Level level(*this);
    left = joined(Kind::binary, symbol, std::move(left), binary(precedence(symbol) + 1));
  }
  return left;
}

Expression ExpressionParser::unary() {
  for (const std::string_view symbol : {"-", "+", "!", "~"}) {
    if (!accept(symbol)) continue;
    const Level level(*this);
    return joined(Kind::unary, symbol, unary());
  }
  const std::size_t start = next_;
  if (accept("(")) {
    if (const auto type = accept_type(); type && accept(")")) {
      const Level level(*this);
      return joined(Kind::cast, *type, unary());
    }
  }
  next_ = start;
  return primary();
}

Expression ExpressionParser::cast_of_bracket(const std::string& type) {
  expect("(");
  Expression value = expression();
  expect(")");
  return joined(Kind::cast, type, std::move(value));
}

Expression ExpressionParser::primary() {
  if (const Token& token = peek();
      token.kind == Token::Kind::number || token.text == "true" || token.text == "false") {
    ++next_;
    return {Kind::number, std::string(token.text)};
  }
  if (accept("(")) {
    Expression inner = expression();
    expect(")");
    return inner;
  }
  if (accept("static_cast")) {
    expect("<");
    const std::optional<std::string> type = accept_type();
    if (!type) refuse();
    expect(">");
    return cast_of_bracket(*type);
  }
  if (const auto type = accept_type()) return cast_of_bracket(*type);
  std::string name = new_name();
  while (accept("::")) name += "::" + new_name();
  if (accept("(")) return joined(Kind::call, name, list(")"));
  if (!accept("[")) return {Kind::name, name};
  Expression index = expression();
  expect("]");
  return joined(Kind::element, name, std::move(index));
}
// NOLINTEND(misc-no-recursion)

Expression parse_expression(std::span<const Token> tokens, std::vector<std::string> types) {
  ExpressionParser parser(tokens, std::move(types));
  Expression whole = parser.expression();
  parser.expect("");
  return whole;
}

}  // namespace brazen::syntax
