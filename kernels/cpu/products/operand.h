// A factor as the blocked product sees it: something that can show any block of its values.
#pragma once

#include <vector>

#include "kernels/cpu/products/product.h"

namespace brazen::cpu {

// Strides count items.
struct Block {
  const void* data;
  int64_t outer_stride;
  int64_t depth_stride;
};

class Operand {
 public:
  explicit Operand(int item_bytes) : item_bytes_(item_bytes) {}
  virtual ~Operand() = default;

  // An item is one value, or an int32 of eight.
  int item_bytes() const { return item_bytes_; }

  // The items where they lie in `data`, or else in `staging`, which is the workspace's.
  virtual Block block(const void* data, int64_t batch, Range outer, Range depth,
                      void* staging) const = 0;

 private:
  int item_bytes_;
};

class StridedOperand final : public Operand {
 public:
  // Takes the strides and the dtype of `factor`.
  StridedOperand(const Shape& batch, const Factor& factor)
      : Operand(item_size(factor.dtype)), batch_(batch), factor_(factor) {}

  Block block(const void* data, int64_t batch, Range outer, Range depth,
              void* staging) const override;

  // Batches with a stride of 0 share a matrix. These number the different ones.
  int64_t matrix_count() const;
  int64_t matrix_of(int64_t batch) const;
  int64_t first_batch_of(int64_t matrix) const;

  // Everything that tells these values from others at the same address.
  void describe(std::vector<int64_t>& key) const;

 private:
  Shape batch_;
  Factor factor_;
};

}  // namespace brazen::cpu
