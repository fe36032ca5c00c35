// Matrix products. Half types accumulate in float32, and int8 in int32.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

struct MatmulOptions {
  bool transpose_a = false;  // these swap the last two axes
  bool transpose_b = false;
  std::optional<Array> bias{};       // added to the accumulator; it broadcasts to the result
  std::optional<DType> out_dtype{};  // what the accumulator is cast to, or else the promoted dtype
};

// NumPy's `a @ b`: the axes before the last two broadcast, and a 1-D operand is a vector.
Array matmul(const Operand& a, const Operand& b, const MatmulOptions& options = {});

// Sums over the last `count` axes of `a` and the first of `b`, or over these pairs of axes.
Array tensordot(const Operand& a, const Operand& b, std::int64_t count = 2);
Array tensordot(const Operand& a, const Operand& b, const Axes& of_a, const Axes& of_b);

// NumPy's, as products of pairs with the smallest result first.
Array einsum(std::string_view subscripts, std::span<const Array> operands,
             Site site = Site::here());
inline Array einsum(std::string_view subscripts, std::initializer_list<Array> operands,
                    Site site = Site::here()) {
  return einsum(subscripts, std::span(operands), site);
}

namespace nn {

// `x @ weight.T + bias`, for a weight of shape (outputs, inputs). Narrow integers give int32.
Array linear(const Operand& x, const Operand& weight, const std::optional<Array>& bias = {},
             std::optional<DType> out_dtype = {});

}  // namespace nn
}  // namespace brazen
