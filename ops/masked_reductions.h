// Reductions over some of the elements, or from a starting value.
#pragma once

#include <optional>

#include "core/op.h"
#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

struct ReductionOptions {
  Axes axes{};
  bool keepdims = false;
  std::optional<DType> dtype{};      // of a sum, a product or a mean
  std::optional<Operand> initial{};  // one more term of each result; not for a mean
  std::optional<Operand> mask{};     // the elements that count; it broadcasts to the array
};

// For Op::sum, prod, max and min. The last two take a mask only with an initial value.
Array masked_reduce(Op reduction, const Operand& x, const ReductionOptions& options);
Array masked_mean(const Operand& x, const ReductionOptions& options);

}  // namespace brazen
