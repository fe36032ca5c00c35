// The table of primitives. Everything else is a composite of these.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace brazen {

// An opaque op is never fused: its operands are stored, and it has a kernel of its own.
enum class Family : std::uint8_t { source, map, view, reduce, indexed, product, opaque };

// How an element-wise op types its operands and its result, after promotion.
enum class Typing : std::uint8_t {
  other,       // not decided by this table
  any,         // every dtype; the result has it too
  numeric,     // every dtype but bool
  floating,    // bool and integers become default_float
  bitwise,     // bool and integers
  integral,    // integers
  rounding,    // floats; bool and integers are returned as they are
  classify,    // floats; the result is bool
  comparison,  // every dtype but bool, which compares as uint8; the result is bool
};

// X(name, operands, typing, cost, CPU prelude file). The name is that of the prelude function, and
// the cost is a rough count of vector instructions, by which the fuser weighs recomputing.
// clang-format off
#define BRAZEN_ELEMENTWISE_OPS(X)                          \
  X(negative,            1, numeric,    1,  arithmetic)    \
  X(abs,                 1, any,        1,  arithmetic)    \
  X(sign,                1, numeric,    3,  arithmetic)    \
  X(bitwise_invert,      1, bitwise,    1,  arithmetic)    \
  X(floor,               1, rounding,   1,  arithmetic)    \
  X(ceil,                1, rounding,   1,  arithmetic)    \
  X(trunc,               1, rounding,   1,  arithmetic)    \
  X(round,               1, rounding,   1,  arithmetic)    \
  X(isnan,               1, classify,   1,  arithmetic)    \
  X(isinf,               1, classify,   2,  arithmetic)    \
  X(isfinite,            1, classify,   2,  arithmetic)    \
  X(signbit,             1, classify,   1,  arithmetic)    \
  X(sqrt,                1, floating,   10, arithmetic)    \
  X(exp,                 1, floating,   14, exponential)   \
  X(exp2,                1, floating,   14, exponential)   \
  X(expm1,               1, floating,   20, exponential)   \
  X(sinh,                1, floating,   30, exponential)   \
  X(cosh,                1, floating,   25, exponential)   \
  X(tanh,                1, floating,   25, exponential)   \
  X(log,                 1, floating,   20, logarithm)     \
  X(log2,                1, floating,   20, logarithm)     \
  X(log10,               1, floating,   20, logarithm)     \
  X(log1p,               1, floating,   25, logarithm)     \
  X(asinh,               1, floating,   45, logarithm)     \
  X(acosh,               1, floating,   45, logarithm)     \
  X(atanh,               1, floating,   35, logarithm)     \
  X(sin,                 1, floating,   20, trigonometry)  \
  X(cos,                 1, floating,   20, trigonometry)  \
  X(tan,                 1, floating,   35, trigonometry)  \
  X(asin,                1, floating,   30, trigonometry)  \
  X(acos,                1, floating,   30, trigonometry)  \
  X(atan,                1, floating,   30, trigonometry)  \
  X(erf,                 1, floating,   35, special)       \
  X(lgamma,              1, floating,   60, special)       \
  X(add,                 2, any,        1,  arithmetic)    \
  X(subtract,            2, numeric,    1,  arithmetic)    \
  X(multiply,            2, any,        1,  arithmetic)    \
  X(divide,              2, floating,   6,  arithmetic)    \
  X(floor_divide,        2, numeric,    30, division)      \
  X(remainder,           2, numeric,    30, division)      \
  X(maximum,             2, any,        2,  arithmetic)    \
  X(minimum,             2, any,        2,  arithmetic)    \
  X(copysign,            2, floating,   1,  arithmetic)    \
  X(pow,                 2, numeric,    60, special)       \
  X(hypot,               2, floating,   25, special)       \
  X(atan2,               2, floating,   40, trigonometry)  \
  X(logaddexp,           2, floating,   45, logarithm)     \
  X(bitwise_and,         2, bitwise,    1,  arithmetic)    \
  X(bitwise_or,          2, bitwise,    1,  arithmetic)    \
  X(bitwise_xor,         2, bitwise,    1,  arithmetic)    \
  X(bitwise_left_shift,  2, integral,   2,  arithmetic)    \
  X(bitwise_right_shift, 2, integral,   2,  arithmetic)    \
  X(equal,               2, comparison, 1,  arithmetic)    \
  X(not_equal,           2, comparison, 1,  arithmetic)    \
  X(less,                2, comparison, 1,  arithmetic)    \
  X(less_equal,          2, comparison, 1,  arithmetic)

// In the same form, but with no public function. These are the two words of Philox-2x32-10, for two
// counter words and a key, all uint32.
#define BRAZEN_INTERNAL_OPS(X)            \
  X(philox_first,  3, other, 40, random)  \
  X(philox_second, 3, other, 40, random)

// X(name, family, cost). Node describes the operands and attributes of each.
#define BRAZEN_STRUCTURAL_OPS(X)   \
  X(buffer,          source,  1)   \
  X(scalar,          source,  0)   \
  X(iota,            source,  1)   \
  X(cast,            map,     1)   \
  X(where,           map,     1)   \
  X(complex,         map,     0)   \
  X(real,            map,     0)   \
  X(imag,            map,     0)   \
  X(check_index,     map,     3)   \
  X(narrow_index,    map,     1)   \
  X(expression,      map,     16)  \
  X(reshape,         view,    0)   \
  X(permute,         view,    0)   \
  X(broadcast,       view,    0)   \
  X(slice,           view,    0)   \
  X(pad,             view,    4)   \
  X(roll,            view,    2)   \
  X(window,          view,    0)   \
  X(custom_call,     source,  0)   \
  X(custom_result,   view,    0)   \
  X(sum,             reduce,  1)   \
  X(prod,            reduce,  1)   \
  X(max,             reduce,  2)   \
  X(min,             reduce,  2)   \
  X(argmax,          reduce,  4)   \
  X(argmin,          reduce,  4)   \
  X(take,            indexed, 12)  \
  X(concat,          indexed, 4)   \
  X(matmul,          product, 1)   \
  X(packed_matmul,   product, 1)   \
  X(convolution,     product, 1)   \
  X(put,             opaque,  1)   \
  X(cumulative_sum,  opaque,  1)   \
  X(cumulative_prod, opaque,  1)   \
  X(nonzero,         opaque,  1)   \
  X(routine,         opaque,  1)   \
  X(routine_result,  opaque,  0)   \
  X(code,            opaque,  1)   \
  X(code_result,     opaque,  0)

enum class Op : std::uint8_t {
#define BRAZEN_OP_NAME(name, ...) name,
  BRAZEN_ELEMENTWISE_OPS(BRAZEN_OP_NAME)
  BRAZEN_INTERNAL_OPS(BRAZEN_OP_NAME)
  BRAZEN_STRUCTURAL_OPS(BRAZEN_OP_NAME)
#undef BRAZEN_OP_NAME
};

struct OpInfo {
  std::string_view name;
  Family family;
  int cost;
  int operand_count = 0;  // of an op in the element-wise table
  Typing typing = Typing::other;
  std::string_view prelude = "convert";
};

inline constexpr std::array kOps = {
#define BRAZEN_ELEMENTWISE_ROW(name, operands, typing, cost, prelude) \
  OpInfo{#name, Family::map, cost, operands, Typing::typing, #prelude},
#define BRAZEN_STRUCTURAL_ROW(name, family, cost) OpInfo{#name, Family::family, cost},
  BRAZEN_ELEMENTWISE_OPS(BRAZEN_ELEMENTWISE_ROW)
  BRAZEN_INTERNAL_OPS(BRAZEN_ELEMENTWISE_ROW)
  BRAZEN_STRUCTURAL_OPS(BRAZEN_STRUCTURAL_ROW)
#undef BRAZEN_ELEMENTWISE_ROW
#undef BRAZEN_STRUCTURAL_ROW
};
// clang-format on

constexpr const OpInfo& info(Op op) { return kOps[std::to_underlying(op)]; }
constexpr std::string_view name(Op op) { return info(op).name; }
constexpr Family family(Op op) { return info(op).family; }
constexpr bool is_arg_reduction(Op op) { return op == Op::argmax || op == Op::argmin; }
constexpr bool is_part(Op op) { return op == Op::real || op == Op::imag; }

// Complex arithmetic is recorded on the parts, so these are nearly all ops that only move elements.
constexpr bool takes_complex(Op op) {
  if (family(op) == Family::map) return op == Op::complex || is_part(op);
  return family(op) != Family::reduce && family(op) != Family::product && op != Op::scalar &&
         op != Op::code && op != Op::code_result;
}

}  // namespace brazen
