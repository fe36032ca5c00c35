// Internal: the dtypes of a product, and what is done to its accumulator.
#pragma once

#include <functional>
#include <optional>

#include "ops/recording.h"

namespace brazen {

enum class NarrowIntegers : bool { wrap, give_int32 };

struct ProductTypes {
  // Under AMP, the factors are cast too: that is what makes a GPU's product fast.
  ProductTypes(const Recording& recording, DType left, DType right,
               const std::optional<Array>& bias, std::optional<DType> out_dtype,
               NarrowIntegers narrow);

  // Whether kernels/product_layouts.h has these dtypes.
  bool has_kernel() const {
    return is_float(factors) || (factors == DType::int8 && accumulator == DType::int32);
  }

  bool can_add_in_kernel(DType bias) const;

  DType factors;
  DType accumulator;
  DType result;
};

// Records a product's node by `record`, with the bias and the result's dtype if its kernel can
// apply them, and then whatever is left. `channels` is the length of a bias that it can take.
Array with_bias_and_cast(const ProductTypes& types, const std::optional<Array>& bias,
                         std::int64_t channels,
                         const std::function<Array(DType dtype, const NodeRef& bias)>& record);

}  // namespace brazen
