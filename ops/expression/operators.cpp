#include "ops/expression/operators.h"

#include <fmt/format.h>

#include <utility>

#include "ops/syntax/tree.h"
#include "ops/syntax/types.h"

namespace brazen::expression {
namespace {

void require_integer(std::string_view symbol, DType dtype) {
  if (is_float(dtype)) throw syntax::Unsupported(fmt::format("{} needs integers", symbol));
}

// The primitive rounds down, and C++ toward zero. Both results are 0 for a divisor of 0.
Value divide_integers(ProgramBuilder& builder, Op op, Value x, Value y) {
  const DType dtype = builder.dtype(x);
  const Value zero = builder.constant(0, dtype);
  const Value divides = builder.map(Op::not_equal, {y, zero});
  Value quotient = builder.map(Op::floor_divide, {x, y});
  if (info(dtype).kind == Kind::signed_integer) {
    // A quotient that was rounded down is negative, which that of a divisor of 0 is not.
    const Value is_inexact =
        builder.map(Op::not_equal, {builder.map(Op::multiply, {quotient, y}), x});
    const Value was_rounded =
        builder.map(Op::bitwise_and, {is_inexact, builder.map(Op::less, {quotient, zero})});
    quotient = builder.map(Op::add, {quotient, builder.cast(was_rounded, dtype)});
  }
  if (op == Op::divide) return quotient;
  const Value rest = builder.map(Op::subtract, {x, builder.map(Op::multiply, {quotient, y})});
  return builder.select(divides, rest, zero);
}

}  // namespace

Value apply_unary(ProgramBuilder& builder, std::string_view symbol, Value x) {
  if (symbol == "!") return builder.map(Op::bitwise_invert, {builder.cast(x, DType::boolean)});
  x = builder.cast(x, syntax::promoted(builder.dtype(x)));
  if (symbol == "+") return x;
  if (symbol == "-") return builder.map(Op::negative, {x});
  require_integer(symbol, builder.dtype(x));
  return builder.map(Op::bitwise_invert, {x});
}

Value apply_binary(ProgramBuilder& builder, std::string_view symbol, Value x, Value y) {
  if (symbol == "&&" || symbol == "||") {
    x = builder.cast(x, DType::boolean);
    y = builder.cast(y, DType::boolean);
    const Value early = builder.constant(symbol == "||", DType::boolean);
    return symbol == "||" ? builder.select(x, early, y) : builder.select(x, y, early);
  }
  const syntax::Infix found = syntax::infix_spelt(symbol);
  const Typing typing = info(found.op).typing;
  DType dtype = syntax::usual_type(builder.dtype(x), builder.dtype(y));
  if (typing == Typing::bitwise || typing == Typing::integral || found.op == Op::remainder) {
    require_integer(symbol, dtype);
  }
  if (typing == Typing::integral) dtype = syntax::promoted(builder.dtype(x));
  x = builder.cast(x, dtype);
  y = builder.cast(y, dtype);
  if (symbol == ">" || symbol == ">=") std::swap(x, y);
  const bool divides = found.op == Op::divide || found.op == Op::remainder;
  if (divides && !is_float(dtype)) return divide_integers(builder, found.op, x, y);
  return builder.map(found.op, {x, y});
}

Value apply_conditional(ProgramBuilder& builder, Value condition, Value if_set, Value if_clear) {
  DType dtype = builder.dtype(if_set);
  if (dtype != builder.dtype(if_clear)) dtype = syntax::usual_type(dtype, builder.dtype(if_clear));
  condition = builder.cast(condition, DType::boolean);
  if_set = builder.cast(if_set, dtype);
  if_clear = builder.cast(if_clear, dtype);
  return builder.select(condition, if_set, if_clear);
}

}  // namespace brazen::expression
