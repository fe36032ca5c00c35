#include "ops/nn/dropout.h"

#include "ops/distributed.h"
#include "ops/nn/floats.h"
#include "ops/operators.h"
#include "ops/random.h"

namespace brazen::nn {

Array dropout(const Operand& x, double p, bool training) {
  return channel_dropout(x, 0, p, training);
}

Array channel_dropout(const Operand& x, std::int64_t rank, double p, bool training) {
  const Recording recording("dropout", x.site());
  if (!(p >= 0 && p <= 1)) fail<ValueError>("the probability must be from 0 to 1, got {}", p);
  if (rank < 0 || rank > x.ndim()) {
    fail<ValueError>("shape {} has no channels of {} axes", to_string(x.shape()), rank);
  }
  if (!training || p == 0) return recording.finish(x.node());
  Shape draws = x.shape();
  for (int axis = x.ndim() - static_cast<int>(rank); axis < x.ndim(); ++axis) draws[axis] = 1;
  const BranchScope own_masks(distributed::rank());
  const Array scaled = widened(x) * (p == 1 ? 0 : 1 / (1 - p));
  return recording.finish(narrowed(where(rand(draws, DType::float32) < p, 0, scaled), x));
}

}  // namespace brazen::nn
