// From a product's node and the words of its launch to the kernels of a device.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>

#include "core/node.h"
#include "kernels/cpu/products/products.h"

namespace brazen::jit {

class ProductCall {
 public:
  // The words are the addresses of the result and of each operand, and then, for a matmul, the
  // offset and the strides of each factor.
  ProductCall(const Node& node, std::span<const std::int64_t> words, const Buffer* right_owner);

  static constexpr int kResultWord = 0;
  static constexpr int kLeftWord = 1;
  static constexpr int kRightWord = 2;

  void run() const;
  std::unique_ptr<cpu::RowSource> rows() const;
  // Of one matrix of a batch.
  std::int64_t right_bytes() const;
  const ProductData& data() const { return data_; }

 private:
  const Node& node_;
  ProductData data_;
  std::variant<ProductLayout, ConvolutionLayout> layout_;
};

}  // namespace brazen::jit
