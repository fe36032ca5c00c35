// C++ operators on arrays. They mean what Python's do: `/` is true division, and `%` takes the sign
// of the divisor.
#pragma once

#include "ops/elementwise.h"

namespace brazen {

// `target[...] = op(target, x)`, unless that would change its shape or its kind of dtype.
void assign_elementwise(Op op, const Array& target, const Operand& x);

inline Array operator+(const Operand& x) { return positive(x); }
inline Array operator-(const Operand& x) { return negative(x); }
inline Array operator~(const Operand& x) { return bitwise_invert(x); }
inline Array operator!(const Operand& x) { return logical_not(x); }

inline Array operator==(const Operand& x, const Operand& y) { return equal(x, y); }
inline Array operator!=(const Operand& x, const Operand& y) { return not_equal(x, y); }
inline Array operator<(const Operand& x, const Operand& y) { return less(x, y); }
inline Array operator<=(const Operand& x, const Operand& y) { return less_equal(x, y); }
inline Array operator>(const Operand& x, const Operand& y) { return greater(x, y); }
inline Array operator>=(const Operand& x, const Operand& y) { return greater_equal(x, y); }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BRAZEN_OPERATOR(symbol, assigning_symbol, name)                                   \
  inline Array operator symbol(const Operand& x, const Operand& y) { return name(x, y); } \
  inline Array& operator assigning_symbol(Array& target, const Operand& x) {              \
    assign_elementwise(Op::name, target, x);                                              \
    return target;                                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
BRAZEN_OPERATOR(+, +=, add)
BRAZEN_OPERATOR(-, -=, subtract)
BRAZEN_OPERATOR(*, *=, multiply)
BRAZEN_OPERATOR(/, /=, divide)
BRAZEN_OPERATOR(%, %=, remainder)
BRAZEN_OPERATOR(&, &=, bitwise_and)
BRAZEN_OPERATOR(|, |=, bitwise_or)
BRAZEN_OPERATOR(^, ^=, bitwise_xor)
BRAZEN_OPERATOR(<<, <<=, bitwise_left_shift)
BRAZEN_OPERATOR(>>, >>=, bitwise_right_shift)
#undef BRAZEN_OPERATOR

}  // namespace brazen
