// Internal: the C integer expressions of reindex and reindex_reduce, as trees.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/array.h"
#include "ops/axes.h"

namespace brazen::meta {

// This bounds every recursion over an expression.
inline constexpr std::size_t kMaxExpressionLength = 2048;

struct Expression {
  // Unary operators are spelt with binary ones, as are > and >=.
  enum class Kind : std::uint8_t {
    constant,
    coordinate,
    extra,
    binary,
    quotient,   // rounds towards zero
    remainder,  // has the sign of the dividend
    choice,     // ?:, && and ||, which read no extra in the operand that is not chosen
  };

  Kind kind = Kind::constant;
  Op op = Op::add;         // of a binary
  std::int64_t value = 0;  // of a constant; a coordinate's axis; an extra's number
  std::vector<Expression> operands{};
  AxisSet axes{};  // whose coordinates it reads
};

// What the names in an expression refer to. Coordinates run over `y`.
struct Names {
  Shape x;
  Shape y;
  std::span<const Array> extras;
};

// Throws ValueError, or TypeError for arithmetic on an extra of floats. Messages call it `role`.
Expression parse(std::string_view text, std::string_view role, const Names& names);

AxisSet axes_read(std::span<const Expression> expressions);

// The shape with 1 for the extent of every other axis.
Shape only_along(Shape shape, AxisSet axes);

}  // namespace brazen::meta
