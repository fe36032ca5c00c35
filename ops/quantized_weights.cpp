#include "ops/gradients.h"
#include "ops/host.h"
#include "ops/matmul.h"
#include "ops/operators.h"
#include "ops/packed_product.h"
#include "ops/promotion.h"
#include "ops/quant.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::quant {
namespace {

// The number of inputs.
std::int64_t checked_depth(const Weights& weights) {
  const auto& [values, scales] = weights;
  const bool is_packed = values.dtype() == DType::int32;
  if ((is_packed || values.dtype() == DType::int8) && scales.dtype() == DType::float32 &&
      values.ndim() == 2 && scales.ndim() == 2 && scales.shape()[0] == values.shape()[0]) {
    const std::int64_t depth = values.shape()[1] * (is_packed ? 8 : 1);
    if (scales.shape()[1] > 0 && depth % scales.shape()[1] == 0) return depth;
  }
  fail<ValueError>("{} values of shape {} with {} scales of shape {} are not what quantize gives",
                   name(values.dtype()), to_string(values.shape()), name(scales.dtype()),
                   to_string(scales.shape()));
}

}  // namespace

Weights quantize(const Operand& weights, std::int64_t bits,
                 std::optional<std::int64_t> group_size) {
  const Recording recording("quantize", weights.site());
  if (bits != 8 && bits != 4) fail<ValueError>("the bits must be 8 or 4, got {}", bits);
  if (!is_float(weights.dtype())) fail<TypeError>("needs floats, got {}", name(weights.dtype()));
  if (weights.ndim() != 2 || weights.shape()[1] == 0) {
    fail<ValueError>("the weights must have shape (outputs, inputs), got {}",
                     to_string(weights.shape()));
  }
  const std::int64_t depth = weights.shape()[1];
  const std::int64_t size = group_size.value_or(depth);
  if (size < 1 || depth % size != 0) {
    fail<ValueError>("the group size must divide the {} inputs, got {}", depth, size);
  }
  if (bits == 4 && depth % 8 != 0)
    fail<ValueError>("4 bits need a multiple of 8 inputs, got {}", depth);
  const int highest = bits == 8 ? 127 : 7;
  const Array groups =
      reshape(astype(detach(weights), DType::float32), {weights.shape()[0], depth / size, size});
  const Array scales = max(abs(groups), -1, true) / highest;
  // A subnormal scale has so few bits that the largest value may pass the end.
  const Array rounded = clip(round(groups / where(scales == 0, 1, scales)), -highest, highest);
  const Array values = reshape(astype(rounded, DType::int8), weights.shape());
  const Weights result{Array(values.share_node()), Array(squeeze(scales, -1).share_node())};
  sync(result.values, result.scales);
  if (!item<bool>(all(isfinite(result.scales))))
    fail<ValueError>("the weights must be finite in float32");
  // Stored, so that neither keeps the float weights alive.
  const Array stored = recording.finish(bits == 8 ? result.values : pack_int4(result.values));
  sync(stored);
  return {stored, detach(result.scales)};
}

Array dequantize(const Weights& weights, Site site) {
  const Recording recording("dequantize", site);
  const std::int64_t depth = checked_depth(weights);
  const auto& [values, scales] = weights;
  const std::int64_t groups = scales.shape()[1];
  const Array plain = values.dtype() == DType::int8 ? values : unpack_int4(values);
  const Array scaled =
      reshape(plain, {values.shape()[0], groups, depth / groups}) * expand_dims(scales, -1);
  return recording.finish(nodes::reshape(scaled.share_node(), {values.shape()[0], depth}));
}

Array linear(const Operand& x, const Weights& weights, const std::optional<Array>& bias) {
  const Recording recording("quant.linear", x.site());
  const std::int64_t depth = checked_depth(weights);
  if (!is_float(x.dtype()))
    fail<TypeError>("the activations must be floats, got {}", name(x.dtype()));
  if (x.ndim() == 0) fail<ValueError>("the activations must have an axis");
  check_inner_sizes(x.shape()[x.ndim() - 1], depth);
  if (x.dtype() == DType::float64)
    return recording.finish(nn::linear(x, dequantize(weights), bias));
  const ProductTypes types(recording, x.dtype(), x.dtype(), bias, {}, NarrowIntegers::wrap);
  return recording.finish(PackedProduct{Packing::scaled, astype(x, types.factors), 1,
                                        weights.values, depth, weights.scales}
                              .record(types, bias));
}

}  // namespace brazen::quant
