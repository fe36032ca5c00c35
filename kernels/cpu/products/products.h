// Matrix products and convolutions on the CPU. The bits of a result depend on the values, dtypes
// and extents alone: not on strides, threads, packed forms or which rows are computed together.
#pragma once

#include <cstdint>
#include <memory>

#include "kernels/product_layouts.h"

namespace brazen::cpu {

// On as many threads as repay it.
void multiply(const ProductLayout& layout, const ProductData& data);
void convolve(const ConvolutionLayout& layout, const ProductData& data);

// A product that is ready to give any run of its rows, so that they can be used while in cache.
class RowSource {
 public:
  virtual ~RowSource() = default;

  // A run starts at a multiple of this, which is 1 or a power of two up to 128.
  virtual std::int64_t row_quantum() const = 0;
  // On the calling thread; several may call at once. `left` and `result` stand in for those of the
  // ProductData, and only what belongs to these rows is touched, so the rest need not exist.
  virtual void compute(std::int64_t first_row, std::int64_t end_row, const void* left,
                       void* result) const = 0;
};

// These pack the right factor on all threads, and do not use `data.left` or `data.result`. The rows
// of a product count on through its batch. Those of a convolution's output are its pixels if
// channels are last and else its images, and they may read all of the input.
std::unique_ptr<RowSource> rows_of(const ProductLayout& layout, const ProductData& data);
std::unique_ptr<RowSource> rows_of(const ConvolutionLayout& layout, const ProductData& data);

}  // namespace brazen::cpu
