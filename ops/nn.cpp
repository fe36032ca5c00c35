#include "ops/nn.h"

#include "ops/gradients.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/reductions.h"

namespace brazen::nn {
namespace {

// At most 0, so that exp cannot overflow. The shift cancels, so it needs no gradient.
Array below_maximum(const Operand& x, const Axes& axes) {
  Array wide = astype(x, is_float(x.dtype()) ? widen_half(x.dtype()) : DType::float64);
  if (wide.size() == 0) return wide;
  return astype(wide - detach(max(wide, axes, true)), widen_half(float_type(x.dtype())));
}

}  // namespace

Array softmax(const Operand& x, const Axes& axes) {
  const Recording recording("softmax", x.site());
  const Array weights = exp(below_maximum(x, axes));
  return recording.finish(astype(weights / sum(weights, axes, true), float_type(x.dtype())));
}

Array log_softmax(const Operand& x, const Axes& axes) {
  const Recording recording("log_softmax", x.site());
  const Array shifted = below_maximum(x, axes);
  return recording.finish(
      astype(shifted - log(sum(exp(shifted), axes, true)), float_type(x.dtype())));
}

Array relu(const Operand& x) {
  const Recording recording("relu", x.site());
  // `false` is a zero that no dtype is promoted by.
  return recording.finish(nodes::with_tie(maximum(x, false), Tie::second));
}

}  // namespace brazen::nn
