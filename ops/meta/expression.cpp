// A parser by precedence climbing.
#include "ops/meta/expression.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "ops/recording.h"

namespace brazen::meta {
namespace {

using Kind = Expression::Kind;

struct Infix {
  std::string_view symbol;
  int precedence;
  Op op;
  Kind kind = Kind::binary;
};

// A symbol comes before those that it begins with.
constexpr auto kInfixes = std::to_array<Infix>({
    {"||", 1, Op::bitwise_or, Kind::choice},
    {"&&", 2, Op::bitwise_and, Kind::choice},
    {"|", 3, Op::bitwise_or},
    {"^", 4, Op::bitwise_xor},
    {"&", 5, Op::bitwise_and},
    {"==", 6, Op::equal},
    {"!=", 6, Op::not_equal},
    {"<<", 8, Op::bitwise_left_shift},
    {">>", 8, Op::bitwise_right_shift},
    {"<=", 7, Op::less_equal},
    {">=", 7, Op::less_equal},
    {"<", 7, Op::less},
    {">", 7, Op::less},
    {"+", 9, Op::add},
    {"-", 9, Op::subtract},
    {"*", 10, Op::multiply},
    {"/", 10, Op::floor_divide, Kind::quotient},
    {"%", 10, Op::remainder, Kind::remainder},
});

Expression constant(std::int64_t value) { return {.value = value}; }

template <class... Operands>
Expression combined(Kind kind, Op op, Operands... operands) {
  Expression result{.kind = kind, .op = op, .axes = (operands.axes | ...)};
  (result.operands.push_back(std::move(operands)), ...);
  return result;
}

Expression binary(Op op, Expression left, Expression right) {
  return combined(Kind::binary, op, std::move(left), std::move(right));
}

Expression choice(Expression condition, Expression if_true, Expression if_false) {
  return combined(Kind::choice, Op::where, std::move(condition), std::move(if_true),
                  std::move(if_false));
}

Expression joined(const Infix& infix, Expression left, Expression right) {
  if (infix.kind == Kind::choice) {
    Expression truth = binary(Op::not_equal, std::move(right), constant(0));
    return infix.op == Op::bitwise_and ? choice(std::move(left), std::move(truth), constant(0))
                                       : choice(std::move(left), constant(1), std::move(truth));
  }
  if (infix.symbol == ">" || infix.symbol == ">=") std::swap(left, right);
  return combined(infix.kind, infix.op, std::move(left), std::move(right));
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '_' || letter == '.' || letter == '@';
}

std::optional<std::int64_t> to_number(std::string_view digits, int base = 10) {
  std::int64_t number = 0;
  const char* const end = std::to_address(digits.end());
  const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, number, base);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

class Parser {
 public:
  Parser(std::string_view text, std::string_view role, const Names& names)
      : text_(text), role_(role), names_(names) {}

  Expression run() {
    Expression whole = conditional();
    if (skip_spaces() < text_.size()) refuse(at_, "expected an operator");
    // C would do the arithmetic in floats, and truncate only its result.
    const int floats_allowed = reads_floats(whole) ? 1 : 0;
    if (std::ssize(float_reads_) > floats_allowed) {
      refuse<TypeError>(float_reads_[floats_allowed],
                        "an extra of floats can only be the whole expression; cast it to integers");
    }
    return whole;
  }

 private:
  template <class ErrorType = ValueError>
  [[noreturn]] void refuse(std::size_t position, std::string_view cause) const {
    const std::string place =
        position == text_.size() ? "the end" : fmt::format("column {}", position + 1);
    fail<ErrorType>("at {} of {} {:?}: {}", place, role_, text_, cause);
  }

  std::size_t skip_spaces() {
    return at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
  }

  bool accept(char symbol) {
    const bool is_next = text_.substr(skip_spaces()).starts_with(symbol);
    if (is_next) ++at_;
    return is_next;
  }

  void expect(char symbol) {
    if (!accept(symbol)) refuse(at_, fmt::format("expected '{}'", symbol));
  }

  Expression nested(Expression (Parser::*rule)()) {
    if (++depth_ > kMaxExpressionNesting) {
      refuse(at_ - 1, fmt::format("it nests more than {} deep", kMaxExpressionNesting));
    }
    Expression inner = (this->*rule)();
    --depth_;
    return inner;
  }

  Expression conditional() {
    Expression condition = infixes(1);
    if (!accept('?')) return condition;
    Expression if_true = nested(&Parser::conditional);
    expect(':');
    return choice(std::move(condition), std::move(if_true), nested(&Parser::conditional));
  }

  Expression infixes(int lowest_precedence) {
    Expression left = unary();
    while (true) {
      const std::string_view rest = text_.substr(skip_spaces());
      if (rest.starts_with("//")) refuse(at_, "the division of integers is written /");
      const auto* infix = std::ranges::find_if(
          kInfixes, [&](const Infix& each) { return rest.starts_with(each.symbol); });
      if (infix == kInfixes.end() || infix->precedence < lowest_precedence) return left;
      at_ += infix->symbol.size();
      left = joined(*infix, std::move(left), infixes(infix->precedence + 1));
    }
  }

  Expression unary() {
    if (accept('+')) return binary(Op::add, constant(0), nested(&Parser::unary));
    if (accept('-')) return binary(Op::subtract, constant(0), nested(&Parser::unary));
    if (accept('~')) return binary(Op::subtract, constant(-1), nested(&Parser::unary));
    if (accept('!')) return binary(Op::equal, constant(0), nested(&Parser::unary));
    if (accept('(')) {
      Expression inner = nested(&Parser::conditional);
      expect(')');
      return inner;
    }
    const std::size_t start = at_;
    while (at_ < text_.size() && is_in_word(text_[at_])) ++at_;
    const std::string_view word = text_.substr(start, at_ - start);
    if (word.empty()) refuse(start, "expected a number, a name or '('");
    return is_digit(word[0]) ? literal(word, start) : named(word, start);
  }

  Expression literal(std::string_view word, std::size_t start) const {
    std::string_view digits = word;
    for (const std::string_view suffix : {"LL", "ll", "L", "l"}) {
      if (word.ends_with(suffix) && digits == word) digits.remove_suffix(suffix.size());
    }
    const bool is_hex = digits.starts_with("0x") || digits.starts_with("0X");
    const auto number =
        is_hex ? to_number(digits.substr(2), 16) : to_number(digits, digits[0] == '0' ? 8 : 10);
    if (!number) refuse(start, fmt::format("{} is not a signed 64-bit integer", word));
    return constant(*number);
  }

  Expression named(std::string_view word, std::size_t start) {
    const auto numbered = [&](std::string_view prefix, std::int64_t count, std::string_view what) {
      const auto number =
          word.starts_with(prefix) ? to_number(word.substr(prefix.size())) : std::nullopt;
      if (number && *number >= count) {
        refuse(start, fmt::format("there is no {}, as the number of {} is {}", word, what, count));
      }
      return number;
    };
    if (const auto axis = numbered("i", names_.y.rank(), "coordinates")) {
      return {.kind = Kind::coordinate, .value = *axis, .axes = AxisSet().set(*axis)};
    }
    if (const auto axis = numbered("xshape", names_.x.rank(), "axes of x")) {
      return constant(names_.x[static_cast<int>(*axis)]);
    }
    if (const auto axis = numbered("yshape", names_.y.rank(), "axes of y")) {
      return constant(names_.y[static_cast<int>(*axis)]);
    }
    if (const auto number = numbered("@e", std::ssize(names_.extras), "extras")) {
      return extra(*number, start);
    }
    refuse(start, fmt::format("{} is none of iN, xshapeN, yshapeN and @eN", word));
  }

  Expression extra(std::int64_t number, std::size_t start) {
    Expression read{.kind = Kind::extra, .value = number};
    if (reads_floats(read)) float_reads_.push_back(start);
    expect('(');
    if (!accept(')')) {
      do {
        read.operands.push_back(nested(&Parser::conditional));
      } while (accept(','));
      expect(')');
    }
    const Shape& shape = names_.extras[number].shape();
    if (std::ssize(read.operands) != shape.rank()) {
      refuse(start, fmt::format("@e{} has shape {} and needs an index for each axis, got {}",
                                number, to_string(shape), read.operands.size()));
    }
    read.axes = axes_read(read.operands);
    return read;
  }

  bool reads_floats(const Expression& expression) const {
    return expression.kind == Kind::extra && is_float(names_.extras[expression.value].dtype());
  }

  std::string_view text_;
  std::string_view role_;
  const Names& names_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::vector<std::size_t> float_reads_;  // where each begins
};

}  // namespace

Expression parse(std::string_view text, std::string_view role, const Names& names) {
  if (text.size() > kMaxExpressionLength) {
    fail<ValueError>("{} is {} bytes long, and the limit is {}", role, text.size(),
                     kMaxExpressionLength);
  }
  return Parser(text, role, names).run();
}

AxisSet axes_read(std::span<const Expression> expressions) {
  AxisSet axes;
  for (const Expression& expression : expressions) axes |= expression.axes;
  return axes;
}

Shape only_along(Shape shape, AxisSet axes) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!axes[axis]) shape[axis] = 1;
  }
  return shape;
}

}  // namespace brazen::meta
