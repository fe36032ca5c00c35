// Internal: what the quantised layers share.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/product_settings.h"
#include "ops/product_types.h"

namespace brazen {

// Throws unless the values are integers with an axis, from `lowest` to `highest`. It evaluates
// them.
void check_range(const Operand& values, std::int64_t lowest, std::int64_t highest);

// The last axis as (words, per_word), with zeros after it up to a multiple of `multiple`.
Array in_words(const Array& values, std::int64_t per_word, std::int64_t multiple);

void check_inner_sizes(std::int64_t of_activations, std::int64_t of_weights);

struct PackedProduct {
  Packing packing;
  Array left;
  int left_axes;  // its last so many make one row
  Array right;
  std::int64_t depth;
  std::optional<Array> scales{};

  Array record(const ProductTypes& types, const std::optional<Array>& bias) const;
};

}  // namespace brazen
