#include "ops/amp.h"

#include <algorithm>
#include <utility>

#include "core/explanation.h"
#include "core/flags.h"
#include "ops/recording.h"

namespace brazen::amp {
namespace {

int checked_bits() {
  const int bits = flags().amp_reg;
  if (bits < 0 || bits > kAllBits) {
    fail<ValueError>("amp_reg cannot be {}; use a sum of some of 1, 2, 4, 8 and 16", bits);
  }
  return bits;
}

// The half type of the operands, if that is what they promote to.
DType unwidened(DType usual, std::initializer_list<DType> operands) {
  DType common = DType::boolean;
  for (const DType dtype : operands) {
    if (!is_float(dtype)) continue;
    if (is_float(common) && common != dtype) return usual;
    common = dtype;
  }
  return is_half(common) ? common : usual;
}

// NOLINTNEXTLINE(misc-no-recursion): it stays within one op.
void mark_seen(Node& node, std::uint64_t first_birth) {
  if (node.birth < first_birth || family(node.op) != Family::map || was_seen(node)) return;
  node.attributes.step = kSeen;
  for (Node* operand : node.operands()) mark_seen(*operand, first_birth);
}

}  // namespace

DType result_type(Rule rule, DType usual, std::initializer_list<DType> operands) {
  const int bits = checked_bits();
  if (!is_float(usual) || usual == DType::float64 || rule == Rule::untouched) return usual;
  if (rule == Rule::source && (bits & kSources) == 0) return usual;
  if ((bits & kPreferFloat32) != 0) return DType::float32;
  if (rule == Rule::picking || (rule == Rule::accumulating && (bits & kNarrowSums) == 0) ||
      (rule == Rule::exponential && (bits & kNarrowExponentials) == 0)) {
    return usual;
  }
  if ((bits & kPreferHalf) == 0) return unwidened(usual, operands);
  const bool has_bfloat16 =
      usual == DType::bfloat16 || std::ranges::contains(operands, DType::bfloat16);
  return has_bfloat16 ? DType::bfloat16 : DType::float16;
}

NodeRef apply(Rule rule, NodeRef result, std::initializer_list<DType> operands,
              std::uint64_t first_birth) {
  const DType dtype = result_type(rule, result->dtype, operands);
  if (dtype != result->dtype) {
    result = make_node(Op::cast, dtype, result->shape, {result.get()}, {.start = kCastByAmp});
  }
  mark_seen(*result, first_birth);
  return result;
}

}  // namespace brazen::amp
