// Scaled dot-product attention, in memory that is linear in the length of the sequences.
#pragma once

#include <optional>
#include <vector>

#include "ops/operand.h"

namespace brazen::nn {

struct AttentionOptions {
  // Each broadcasts to (..., heads, queries, keys). A float one is added to the scores, and a bool
  // one is true where a query may see a key. They are never combined whole.
  std::vector<Array> masks{};
  bool true_hides = false;        // reverses the bool masks, as MultiheadAttention has them
  double dropout = 0;             // the share of the weights that become zero
  bool is_causal = false;         // query i sees keys 0 to i
  std::optional<double> scale{};  // of the scores; by default 1 / sqrt(features)
  bool groups_queries = false;    // a run of the query's heads shares one head of keys and values
};

// softmax(query @ key.mT * scale + masks) @ value, for shapes (..., queries, features),
// (..., keys, features) and (..., keys, outputs). A query that sees no key gives zeros.
Array scaled_dot_product_attention(const Operand& query, const Operand& key, const Operand& value,
                                   const AttentionOptions& options = {});

struct Attended {
  Array output;
  Array weights;  // (..., queries, keys), after dropout. They take memory only if they are read.
};

Attended attention_with_weights(const Operand& query, const Operand& key, const Operand& value,
                                const AttentionOptions& options = {});

}  // namespace brazen::nn
