// Products and convolutions with operands on the GPU, and their results by plain loops.
//
// The floats are chosen so that every sum is exact in the accumulator, in any order, but not in a
// half type or in TF32. So results must be equal, on hardware too.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/cuda/stream.h"
#include "kernels/product_layouts.h"

namespace brazen::cuda {

inline const DeviceId kGpu = DeviceId::cuda(0);
inline const Origin kOrigin{"a test", {}};

struct Variation {
  bool has_bias = true;
  int offset = 0;           // of every array from an aligned address, in elements
  bool is_extreme = false;  // every int8 is -128
};

class Problem {
 public:
  explicit Problem(const ProductLayout& layout, Variation variation = {});
  explicit Problem(const ConvolutionLayout& layout, Variation variation = {});

  ProductData data{};

  // The result is as expected, and what is beside it has not changed.
  [[nodiscard]] testing::AssertionResult is_solved() const;

  // Returns the address of values[first].
  void* upload(DType dtype, const std::vector<double>& values, std::int64_t first = 0);

 private:
  // These return the values, dense as (batch, outer, depth).
  std::vector<double> add_factor(const ProductLayout& layout, bool is_left);
  std::vector<double> add_plain(const ProductLayout& layout, bool is_left);
  void expect(DType dtype, std::vector<double> sums, std::int64_t channels, std::int64_t stride);

  Variation variation_;
  std::vector<BufferRef> buffers_;
  DType result_ = DType::float32;
  std::vector<double> expected_;  // with a margin on each side
};

// With no batch, and the result in the accumulator's dtype.
ProductLayout dense(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t depth);

// Each is the stride of the outer axis, of the depth, and then of the batch's axes.
ProductLayout with_strides(ProductLayout layout, const Shape& left, const Shape& right,
                           const Shape& batch = {});

// Three spatial axes that differ in everything, two groups, and more padding before than after.
ConvolutionLayout ragged_convolution(ConvolutionLayout::Kind kind, DType dtype,
                                     bool has_channels_last);

template <class Layout>
Layout rounded(Layout layout, DType result) {
  layout.result = result;
  return layout;
}

inline constexpr std::array kKinds = {ConvolutionLayout::Kind::output,
                                      ConvolutionLayout::Kind::input_gradient,
                                      ConvolutionLayout::Kind::weight_gradient};

}  // namespace brazen::cuda
