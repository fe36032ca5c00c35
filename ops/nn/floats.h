// Internal: the dtypes that layers and losses work in and give.
#pragma once

#include "ops/elementwise.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen::nn {

// In float32 or wider.
inline Array widened(const Operand& x) {
  if (is_complex(x.dtype())) fail<TypeError>("needs real numbers, got {}", name(x.dtype()));
  return astype(x, widen_half(float_type(x.dtype())));
}

// A result that was computed from `x`, in its dtype, or in default_float if it has integers.
inline Array narrowed(const Array& result, const Operand& x) {
  return astype(result, float_type(x.dtype()));
}

}  // namespace brazen::nn
