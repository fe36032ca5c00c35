// Ops that work element by element, broadcasting and promoting their operands.
#pragma once

#include <optional>

#include "core/op.h"
#include "ops/operand.h"

namespace brazen {

// Any op of BRAZEN_ELEMENTWISE_OPS that takes this many operands.
Array elementwise(Op op, const Operand& x);
Array elementwise(Op op, const Operand& x, const Operand& y);

// One function for each row of that table: exp(x), add(x, y) and so on.
#define BRAZEN_FUNCTION_OF_1(name) \
  inline Array name(const Operand& x) { return elementwise(Op::name, x); }
#define BRAZEN_FUNCTION_OF_2(name) \
  inline Array name(const Operand& x, const Operand& y) { return elementwise(Op::name, x, y); }
#define BRAZEN_FUNCTION(name, operands, ...) BRAZEN_FUNCTION_OF_##operands(name)
BRAZEN_ELEMENTWISE_OPS(BRAZEN_FUNCTION)
#undef BRAZEN_FUNCTION
#undef BRAZEN_FUNCTION_OF_1
#undef BRAZEN_FUNCTION_OF_2

// Never a view, even if the dtype stays.
Array astype(const Operand& x, DType dtype);
// `x` where the condition is not zero, else `y`.
Array where(const Operand& condition, const Operand& x, const Operand& y);

Array greater(const Operand& x, const Operand& y);
Array greater_equal(const Operand& x, const Operand& y);
Array logical_not(const Operand& x);
Array logical_and(const Operand& x, const Operand& y);
Array logical_or(const Operand& x, const Operand& y);
Array logical_xor(const Operand& x, const Operand& y);
Array positive(const Operand& x);
Array square(const Operand& x);
Array reciprocal(const Operand& x);
Array nextafter(const Operand& x, const Operand& toward);
// Pass std::nullopt to leave a side open.
Array clip(const Operand& x, const std::optional<Operand>& low, const std::optional<Operand>& high);

}  // namespace brazen
