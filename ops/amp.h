// Internal: the pass for automatic mixed precision, which Recording applies to each op that the
// user calls. The op is recorded as it would be with AMP off, and then its result is cast: float32
// operands are never rounded on the way in, and half precision still accumulates in float32.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "core/node.h"

namespace brazen::amp {

// The columns of the table in docs/amp.md.
enum class Rule : std::uint8_t {
  untouched,     // casts, views, indexing, assignment, gradients, softmax
  plain,         // element-wise ops and matrix products
  exponential,   // exp and pow
  accumulating,  // sums, means and products
  picking,       // max and min, which must stay equal to one of their elements
  source,        // asarray and the random functions
};

// What an op gives under this thread's flags, if with AMP off it gives `usual`. A scalar operand
// has no dtype here. Throws ValueError if amp_reg is out of range.
DType result_type(Rule rule, DType usual, std::initializer_list<DType> operands = {});

// The pass, for an op whose nodes were born from `first_birth` on.
NodeRef apply(Rule rule, NodeRef result, std::initializer_list<DType> operands,
              std::uint64_t first_birth);

// In Attributes::step of the element-wise nodes that the pass has seen. See amp_expression.h.
inline constexpr std::int64_t kSeen = 1;
inline bool was_seen(const Node& node) {
  return family(node.op) == Family::map && node.attributes.step == kSeen;
}

}  // namespace brazen::amp
