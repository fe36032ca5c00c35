// Which dtype two operands meet in.
#pragma once

#include <span>

#include "core/dtype.h"
#include "ops/operand.h"

namespace brazen {

// The flag's value. Throws ValueError if it was set to anything but a float dtype.
DType default_float();

// As in NumPy, except that any float wins over any integer.
DType promote_types(DType first, DType second);

// A scalar changes the dtype only if it is of a higher kind: bool, integer, float, complex.
DType promote_types(DType dtype, const Scalar& scalar);

inline DType result_type(const Operand& first, const Operand& second) {
  if (second.is_scalar()) return promote_types(first.dtype(), second.scalar());
  if (first.is_scalar()) return promote_types(second.dtype(), first.scalar());
  return promote_types(first.dtype(), second.dtype());
}

DType common_type(std::span<const Array> arrays);

// NumPy's "same_kind" rule: bool, unsigned, signed, float and complex may each be cast to those
// after it.
bool can_cast_same_kind(DType from, DType to);

// What sums, means, products, exp and pow work in and give.
constexpr DType widen_half(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

// What a sum or product of `dtype` gives.
constexpr DType accumulator_type(DType dtype) {
  if (is_inexact(dtype)) return widen_half(dtype);
  return info(dtype).kind == Kind::unsigned_integer ? DType::uint64 : DType::int64;
}

// What a float function of `dtype` gives.
inline DType float_type(DType dtype) { return is_inexact(dtype) ? dtype : default_float(); }

}  // namespace brazen
