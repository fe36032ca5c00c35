// Products of plain, int4 and scaled factors, on brazen's own tiles.
#include "kernels/cpu/products/blocked.h"

namespace brazen::cpu {
namespace {

// Scaled values as floats, one by one, for what the tiles cannot scale themselves.
class ScaledOperand final : public Operand {
 public:
  ScaledOperand(const ProductLayout& layout, const float* scales)
      : Operand(layout.left.dtype == DType::float64 ? 8 : 4),
        is_int4_(layout.right.encoding == Encoding::int4),
        depth_(layout.depth),
        group_size_(layout.group_size),
        scales_(scales) {}

  Block block(const void* data, int64_t /*batch*/, Range outer, Range depth,
              void* staging) const override {
    if (item_bytes() == 8) {
      fill(static_cast<double*>(staging), data, outer, depth);
    } else {
      fill(static_cast<float*>(staging), data, outer, depth);
    }
    return {staging, depth.size(), 1};
  }

 private:
  int value_at(const void* data, int64_t index) const {
    if (!is_int4_) return static_cast<const std::int8_t*>(data)[index];
    return static_cast<const std::int32_t*>(data)[index / 8] << (index % 8 * 4) >> 28;
  }

  template <class T>
  void fill(T* to, const void* data, Range outer, Range depth) const {
    for (int64_t column = outer.begin; column < outer.end; ++column) {
      const int64_t end = column * depth_ + depth.end;
      int64_t index = column * depth_ + depth.begin;
      for (int64_t group = index / group_size_; index < end; ++group) {
        for (; index < std::min(end, (group + 1) * group_size_); ++index) {
          *to++ = static_cast<float>(value_at(data, index)) * scales_[group];
        }
      }
    }
  }

  bool is_int4_;
  int64_t depth_;
  int64_t group_size_;
  const float* scales_;
};

int right_item_depth(const ProductLayout& layout) {
  return layout.right.encoding == Encoding::int4 ? 8 : 1;
}

bool needs_scaled_operand(const ProductLayout& layout) {
  if (layout.group_size == 0) return false;
  const int word_depth = layout.right.encoding == Encoding::int4 ? 8 : 4;
  return layout.left.dtype == DType::float64 || layout.group_size % word_depth != 0;
}

Method choose_method(const ProductLayout& layout) {
  const Routines& routines = active_routines();
  const bool is_int4 = layout.right.encoding == Encoding::int4;
  const DType dtype = layout.left.dtype;
  if (layout.group_size == 0) return is_int4 ? routines.int4 : routines.method_for(dtype);
  if (dtype == DType::float64) return routines.float64;
  Method method = is_int4 ? routines.scaled_int4 : routines.scaled_int8;
  if (needs_scaled_operand(layout)) method = routines.float32;
  if (is_half(dtype)) {
    method.takes_left_as_is = false;
    method.encode_left = routines.widen(dtype);
  }
  return method;
}

// Gives a dense right factor its strides, and joins batches that share one into more rows.
ProductLayout simplified(ProductLayout layout) {
  if (layout.right.encoding == Encoding::int4 || layout.group_size != 0) {
    layout.right.outer_stride = layout.depth / right_item_depth(layout);
    layout.right.depth_stride = 1;
  }
  int rank = layout.batch.rank();
  for (; rank > 0; --rank) {
    if (layout.batch[rank - 1] == 1) continue;
    const int64_t stride = layout.left.batch_strides[rank - 1];
    if (layout.right.batch_strides[rank - 1] != 0) break;
    if (layout.rows == 1) layout.left.outer_stride = stride;
    if (stride != layout.rows * layout.left.outer_stride) break;
    layout.rows *= layout.batch[rank - 1];
  }
  layout.batch = Shape(std::span(layout.batch.begin(), rank));
  return layout;
}

BlockedLayout blocked_layout(const ProductLayout& layout) {
  const bool reads_floats = needs_scaled_operand(layout);
  return {.rows = layout.rows,
          .columns = layout.columns,
          .depth = layout.depth,
          .result = layout.result,
          .result_row_stride = layout.columns,
          .result_batch_stride = layout.rows * layout.columns,
          .right_item_depth = reads_floats ? 1 : right_item_depth(layout),
          .group_size = reads_floats ? 0 : layout.group_size};
}

class MatrixProduct final : public Product {
 public:
  MatrixProduct(const ProductLayout& layout, const ProductData& data, Use use)
      : rows_(layout.rows),
        batches_(layout.batch.element_count()),
        data_(data),
        left_(layout.batch, layout.left),
        right_(layout.batch, layout.right),
        scaled_(needs_scaled_operand(layout) ? std::make_unique<ScaledOperand>(layout, data.scales)
                                             : nullptr),
        blocked_(blocked_layout(layout), choose_method(layout), left_,
                 scaled_ ? static_cast<const Operand&>(*scaled_) : right_) {
    if (!scaled_) blocked_.pack_ahead(right_, data, use, row_count() / right_.matrix_count());
  }

  int64_t row_count() const override { return batches_ * rows_; }

  void run(Range run, const void* left, void* result, int max_threads) const override {
    ProductData data = data_;
    data.left = left;
    data.result = result;
    for_each_rectangle(run, rows_, [&](Range batches, Range rows) {
      blocked_.run(batches, rows, data, max_threads);
    });
  }

 private:
  int64_t rows_;
  int64_t batches_;
  ProductData data_;
  StridedOperand left_;
  StridedOperand right_;
  std::unique_ptr<ScaledOperand> scaled_;
  BlockedProduct blocked_;
};

}  // namespace

std::unique_ptr<Product> make_matrix_product(const ProductLayout& layout, const ProductData& data,
                                             Use use) {
  return std::make_unique<MatrixProduct>(simplified(layout), data, use);
}

}  // namespace brazen::cpu
