#include "ops/expression/program.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "ops/views.h"

namespace brazen::expression {
namespace {

constexpr std::array kWrappingOps = {Op::add,        Op::subtract,    Op::multiply,
                                     Op::negative,   Op::where,       Op::bitwise_and,
                                     Op::bitwise_or, Op::bitwise_xor, Op::bitwise_invert};
constexpr int kMaxNarrowedDepth = 64;

template <class T>
bool holds(Op comparison, T x, T y) {
  if (comparison == Op::less) return x < y;
  if (comparison == Op::less_equal) return x <= y;
  return (x == y) == (comparison == Op::equal);
}

// The low 64 bits.
std::optional<std::uint64_t> integer_result(Op op, WideInteger first, WideInteger second) {
  const auto x = static_cast<std::uint64_t>(first);
  const auto y = static_cast<std::uint64_t>(second);
  const bool divides = first >= 0 && second > 0;
  const bool shifts = second >= 0 && second < 64;
  switch (op) {
      // clang-format off
    case Op::negative:            return -x;
    case Op::add:                 return x + y;
    case Op::subtract:            return x - y;
    case Op::multiply:            return x * y;
    case Op::bitwise_and:         return x & y;
    case Op::bitwise_or:          return x | y;
    case Op::bitwise_xor:         return x ^ y;
    case Op::floor_divide:        return divides ? std::optional(x / y) : std::nullopt;
    case Op::bitwise_left_shift:  return shifts ? std::optional(x << y) : std::nullopt;
    case Op::bitwise_right_shift: return shifts ? std::optional<std::uint64_t>(first >> y) : std::nullopt;
    default:                      return std::nullopt;
      // clang-format on
  }
}

}  // namespace

NodeRef record(const Program& program, std::span<const NodeRef> parameters) {
  std::vector<NodeRef> nodes;
  std::vector<Node*> operands;
  nodes.reserve(program.size());
  operands.reserve(3);
  for (const Step& step : program) {
    if (step.op == Op::buffer) {
      nodes.push_back(parameters[step.bits]);
      continue;
    }
    Shape shape;
    operands.clear();
    for (const Value value : step.operands) {
      const Shape& own = operands.emplace_back(nodes[value].get())->shape;
      if (own.rank() == 0 || own == shape) continue;
      shape = shape.rank() == 0 ? own : broadcast_shapes(shape, own);
    }
    nodes.push_back(make_node(step.op, step.dtype, shape, operands, {.bits = step.bits}));
  }
  return std::move(nodes.back());
}

std::optional<Scalar> ProgramBuilder::known(Value value) const {
  if (steps_[value].op != Op::scalar) return std::nullopt;
  return Scalar::from_bits(steps_[value].bits, dtype(value));
}

Value ProgramBuilder::add(Step step) {
  const auto [entry, is_new] = values_.try_emplace(step, steps_.size());
  if (is_new) steps_.push_back(std::move(step));
  return entry->second;
}

Value ProgramBuilder::constant(const Scalar& value, DType dtype) {
  return add({.op = Op::scalar, .dtype = dtype, .bits = value.bits(dtype)});
}

Value ProgramBuilder::wrapped(WideInteger value, DType dtype) {
  const std::uint64_t mask = ~0ULL >> (64 - 8 * item_size(dtype));
  return add({.op = Op::scalar, .dtype = dtype, .bits = static_cast<std::uint64_t>(value) & mask});
}

// NOLINTBEGIN(misc-no-recursion): kMaxNarrowedDepth bounds it.
Value ProgramBuilder::cast(Value value, DType to) {
  if (dtype(value) == to) return value;
  if (const std::optional<Scalar> number = known(value)) {
    if (!number->is_float() && is_integer(to)) return wrapped(number->integer(), to);
    // A Scalar goes through double, which would round a larger integer twice.
    const bool is_exact = number->is_float() || std::abs(number->real()) < 0x1p53;
    if (is_exact && number->fits(to)) return constant(*number, to);
  }
  const DType from = dtype(value);
  if (is_integer(from) && is_integer(to) && item_size(to) < item_size(from)) {
    if (const std::optional<Value> narrow = narrowed(value, to, 0)) return *narrow;
  }
  return add({Op::cast, to, {value}});
}

// C++ computes small integers as int, which would take a half or a quarter of the lanes. The low
// bits of some ops depend only on their operands' low bits. Nothing unless all steps are such.
std::optional<Value> ProgramBuilder::narrowed(Value value, DType to, int depth) {
  if (known(value)) return cast(value, to);
  if (depth > kMaxNarrowedDepth) return std::nullopt;
  const auto [entry, is_new] = narrowed_.try_emplace({value, to});
  if (!is_new) return entry->second;
  Step step = steps_[value];
  if (step.op == Op::cast) {
    const DType source = dtype(step.operands[0]);
    if (is_float(source) || item_size(source) > item_size(to)) return std::nullopt;
    return entry->second = cast(step.operands[0], to);
  }
  if (!std::ranges::contains(kWrappingOps, step.op)) return std::nullopt;
  for (Value& operand : std::span(step.operands).subspan(step.op == Op::where ? 1 : 0)) {
    const std::optional<Value> narrow = narrowed(operand, to, depth + 1);
    if (!narrow) return std::nullopt;
    operand = *narrow;
  }
  step.dtype = to;
  return entry->second = add(std::move(step));
}
// NOLINTEND(misc-no-recursion)

// The operands of a comparison, in the integer type that they had before they were widened.
std::vector<Value> ProgramBuilder::unpromoted(std::vector<Value> operands) {
  const DType wide = dtype(operands[0]);
  std::vector<Value> narrow;
  const Step leader = steps_[operands[known(operands[0]) ? 1 : 0]];
  if (wide != DType::int32 || leader.op != Op::cast) return operands;
  const DType small = dtype(leader.operands[0]);
  if (!is_integer(small) || item_size(small) >= item_size(wide)) return operands;
  for (const Value value : operands) {
    if (const std::optional<Scalar> number = known(value); number && number->fits(small)) {
      narrow.push_back(constant(*number, small));
    } else if (steps_[value].op == Op::cast && dtype(steps_[value].operands[0]) == small) {
      narrow.push_back(steps_[value].operands[0]);
    }
  }
  return narrow.size() == operands.size() ? narrow : operands;
}

Value ProgramBuilder::select(Value condition, Value if_set, Value if_clear) {
  if (const auto holds = known(condition)) return holds->integer() != 0 ? if_set : if_clear;
  if (if_set == if_clear) return if_set;
  if (dtype(if_set) == DType::boolean) {
    if (if_set == constant(true, DType::boolean)) {
      return known(if_clear) ? condition : map(Op::bitwise_or, {condition, if_clear});
    }
    if (if_clear == constant(false, DType::boolean)) {
      return map(Op::bitwise_and, {condition, if_set});
    }
  }
  return add({Op::where, dtype(if_set), {condition, if_set, if_clear}});
}

std::optional<Value> ProgramBuilder::fold(Op op, const std::vector<Value>& operands) {
  const std::optional<Scalar> x = known(operands.front());
  const std::optional<Scalar> y = known(operands.back());
  if (!x || !y) return std::nullopt;
  const DType type = dtype(operands.front());
  if (info(op).typing == Typing::comparison) {
    return constant(
        is_float(type) ? holds(op, x->real(), y->real()) : holds(op, x->integer(), y->integer()),
        DType::boolean);
  }
  if (is_float(type)) {
    return op == Op::negative ? std::optional(constant(-x->real(), type)) : std::nullopt;
  }
  if (op == Op::bitwise_invert) {
    return type == DType::boolean ? constant(x->integer() == 0, type)
                                  : wrapped(~x->integer(), type);
  }
  const auto result = integer_result(op, x->integer(), y->integer());
  return result ? std::optional(wrapped(*result, type)) : std::nullopt;
}

Value ProgramBuilder::map(Op op, std::vector<Value> operands) {
  if (const std::optional<Value> folded = fold(op, operands)) return *folded;
  const bool compares = info(op).typing == Typing::comparison;
  if (compares) operands = unpromoted(std::move(operands));
  const DType type = compares ? DType::boolean : dtype(operands.front());
  return add({op, type, std::move(operands)});
}

Program ProgramBuilder::finish(Value result) const {
  std::vector<bool> is_needed(result + 1);
  is_needed[result] = true;
  for (Value value = result; value >= 0; --value) {
    if (!is_needed[value]) continue;
    for (const Value operand : steps_[value].operands) is_needed[operand] = true;
  }
  Program program;
  std::vector<Value> places(result + 1);
  for (Value value = 0; value <= result; ++value) {
    if (!is_needed[value]) continue;
    places[value] = static_cast<Value>(program.size());
    for (Value& operand : program.emplace_back(steps_[value]).operands) operand = places[operand];
  }
  return program;
}

}  // namespace brazen::expression
