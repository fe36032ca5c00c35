// Internal: the formulas of attention, for all of its queries or a block of them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/array.h"

namespace brazen::nn {

struct AttentionSettings {
  double scale;
  double dropout;
  bool is_causal;
  bool true_hides;
};

// The operands have been checked. They have one rank, of at least 3, and one batch shape, but for
// the heads of the key and the value and the masks' extents of 1. Results are float32 or wider.
struct AttentionTerms {
  AttentionSettings settings;
  Array query;
  Array key;
  Array value;
  std::vector<Array> masks;
  // With dropout, two random words for each query. They decide its weights' fate wherever those
  // are computed, so no mask has to be kept for the gradient.
  std::vector<Array> seeds;
  Array positions;  // of the queries: of shape (queries, 1)

  // These queries, with the keys that they might see.
  AttentionTerms block(std::int64_t first, std::int64_t count) const;

  Array weights() const;  // before dropout
  Array dropped(const Array& weights) const;
  Array output(const Array& dropped_weights) const;

  // These take the gradient of the output.
  Array score_gradient(const Array& gradient, const Array& weights) const;
  Array value_gradient(const Array& gradient, const Array& weights) const;
  // These take that of the scores, times the scale.
  Array query_gradient(const Array& gradient) const;
  Array key_gradient(const Array& gradient) const;
};

// Of `x`, whose last two axes are rows and columns.
inline std::int64_t row_count(const Array& x) { return x.shape()[x.ndim() - 2]; }
inline std::int64_t column_count(const Array& x) { return x.shape()[x.ndim() - 1]; }

}  // namespace brazen::nn
