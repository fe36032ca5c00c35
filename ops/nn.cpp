#include "ops/nn.h"

#include "ops/gradients.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/reductions.h"
#include "ops/views.h"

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

Array logsumexp(const Operand& x, const Axes& axes, bool keepdims) {
  const Recording recording("logsumexp", x.site(), amp::Rule::accumulating);
  const DType dtype = widen_half(float_type(x.dtype()));
  const Array wide = astype(x, is_float(x.dtype()) ? dtype : DType::float64);
  if (wide.size() == 0) return recording.finish(astype(log(sum(wide, axes, keepdims)), dtype), x);
  const Array largest = detach(max(wide, axes, true));
  // A row whose maximum is infinite has that as its result, and no gradient.
  const Array shifted = where(isinf(largest), 0, wide - largest);
  const Array rest = log(sum(exp(shifted), axes, keepdims));
  return recording.finish(astype(rest + reshape(largest, rest.shape()), dtype), x);
}

Array relu(const Operand& x) {
  const Recording recording("relu", x.site(), amp::Rule::plain);
  // `false` is a zero that no dtype is promoted by.
  return recording.finish(nodes::with_tie(maximum(x, false), Tie::second), x);
}

}  // namespace brazen::nn
