// Any product or convolution, in the terms of kernels/cuda/prelude/products.h.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jit/opaque/cuda_call.h"
#include "kernels/product_layouts.h"

namespace brazen::jit {

// The prelude's name<Element, parameters>{members}. The schedule chooses Element.
struct GpuOperand {
  std::string_view name;
  std::string parameters;
  std::vector<GpuWord> members;
  bool is_transposed = false;    // neighbouring lines are nearer than neighbouring depths
  bool is_read_by_word = false;  // at least, and with no arithmetic for each access
};

// A dense array. Its rows come in images, and its channels are the columns of all batches or of
// one.
struct GpuResults {
  DType dtype;
  std::int64_t count;
  std::int64_t batch_stride;
  std::int64_t column_stride;
  std::int64_t row_stride;
  std::int64_t image_stride;
  std::int64_t image_rows;
  std::int64_t channels;
};

struct GpuProduct {
  std::int64_t batch;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;  // of bit planes, in words
  DType dtype;         // the narrowest that holds both operands' values; uint32 for bit planes
  bool is_packed;      // so that they cannot be read as any wider type
  GpuOperand left;
  GpuOperand right;
  GpuResults results;
};

// Only the alignment of the addresses affects the kernel.
GpuProduct gpu_product(const ProductLayout& layout, const ProductData& data);
GpuProduct gpu_product(const ConvolutionLayout& layout, const ProductData& data);

GpuResults gpu_results(const ProductLayout& layout);
GpuResults gpu_results(const ConvolutionLayout& layout);

// A plain factor.
GpuOperand matrix_operand(const Factor& factor, const Shape& batch, std::int64_t depth,
                          const void* data);

// The elements of one access: 16 bytes, 4 bytes or one. `multiples` is the bitwise or of every
// count of elements that it must divide.
int vector_length(DType dtype, const void* data, std::int64_t multiples);

// Appends the members of the prelude's Divisor<u32> or Divisor<u64>.
template <class Index>
void add_divisor(std::vector<GpuWord>& words, std::int64_t divisor) {
  // The multiplier is rounded up by less than 2^-shift, too little to reach the next quotient.
  const Index shift = std::bit_width(static_cast<std::uint64_t>(divisor - 1));
  const auto power = static_cast<__uint128_t>(1) << (8 * sizeof(Index) - 1 + shift);
  words.insert(words.end(), {static_cast<Index>(divisor),
                             static_cast<Index>((power + divisor - 1) / divisor), shift});
}

}  // namespace brazen::jit
