// Dense layers on integers narrower than a byte, and on weights that have been made so. Weights
// have shape (outputs, inputs). What packs or quantises values evaluates them, to check that they
// fit.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen::quant {

// Integers from -8 to 7, eight to an int32 along the last axis, the first in the top nibble. Zeros
// fill the last word.
Array pack_int4(const Operand& values);
// To int8.
Array unpack_int4(const Operand& packed);
// `a @ w.T + bias` in int32. `a` is packed too, or else int8; the bias is plain.
Array dense_int4(const Operand& a, const Operand& w_packed, const std::optional<Array>& bias = {});

// Unsigned integers as one plane for each of their bits.
struct BitPlanes {
  Array words;  // uint32: the values' other axes, then the bits, then the words of one plane
  int bits;
  std::int64_t inner_size;
};

BitPlanes pack_bits(const Operand& values, std::int64_t bits);

// `a @ w.T`. If `is_unipolar`, each bit of a weight counts +1 if it is set and -1 if not. Throws
// OverflowError if the result might not fit `out_dtype`.
Array bitserial_dense(const BitPlanes& a, const BitPlanes& w, bool is_unipolar = false,
                      DType out_dtype = DType::int32, Site site = Site::here());

// A weight is its value times the scale of its group, which is a run along the inputs.
struct Weights {
  Array values;  // int8, or packed int4
  Array scales;  // float32, of shape (outputs, groups)
};

// To 8 or 4 bits, so that each group's largest magnitude is 127 or 7. Without a `group_size`, each
// output channel is one group.
Weights quantize(const Operand& weights, std::int64_t bits = 8,
                 std::optional<std::int64_t> group_size = {});
// To float32.
Array dequantize(const Weights& weights, Site site = Site::here());
// As nn::linear with the dequantised weights, which are never stored, in the dtype of `x`.
Array linear(const Operand& x, const Weights& weights, const std::optional<Array>& bias = {});

}  // namespace brazen::quant
