// A batch of matrix products, cut into blocks that fit the cache and shared among threads.
//
// A sum has three levels: the steps of a block, the blocks of a segment, and the segments, each in
// order. They depend on the dtype and the depth alone, and keep the error of a long sum small.
#pragma once

#include "kernels/cpu/products/operand.h"
#include "kernels/cpu/products/routines.h"

namespace brazen::cpu {

struct BlockedLayout {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  DType result;
  int64_t result_row_stride;
  int64_t result_batch_stride;
  // Each of `bias_groups` batches in turn has the next part of the bias.
  int64_t bias_groups = 1;
  bool has_bias_by_row = false;
  // Its blocks are staged before they are packed, so they are narrower to leave room in the cache.
  bool has_staged_right = false;
  int right_item_depth = 1;  // 8 for int4
  int64_t group_size = 0;    // of scales; a multiple of the values in a word
};

class BlockedProduct {
 public:
  BlockedProduct(const BlockedLayout& layout, const Method& method, const Operand& left,
                 const Operand& right);

  // Otherwise each run packs the right factor a block at a time, in cache. This takes the form
  // that the owner keeps, or makes one if that repays `rows_per_matrix` rows in many runs.
  // `right` is the operand that was given to the constructor.
  void pack_ahead(const StridedOperand& right, const ProductData& data, Use use,
                  int64_t rows_per_matrix);

  void run(Range batches, Range rows, const ProductData& data, int max_threads) const;

 private:
  struct Part {
    int64_t batch;
    Range rows;
    Range columns;
  };
  struct Sums {
    void* data;
    int64_t stride;
  };

  int64_t words_in(int64_t depth) const;
  int64_t packed_offset(int64_t matrix, int64_t column, Range depth) const;
  void pack_block(void* panels, int64_t batch, Range columns, Range depth, const void* right) const;
  void set_right(TileJob& job, const Part& part, Range depth, const ProductData& data) const;
  void set_bias(TileJob& job, const Part& part, const void* bias) const;
  void sum_segment(const Part& part, int64_t segment, Sums sums, const ProductData& data) const;
  // `segment_sums(segment)` gives the sums of each segment in turn, if there are several.
  template <class SegmentSums>
  void compute_part(const Part& part, const ProductData& data, SegmentSums segment_sums) const;

  BlockedLayout layout_;
  const Routines& routines_ = active_routines();
  Method method_;
  const Operand& left_;
  const Operand& right_;
  int64_t block_depth_;
  int64_t segment_depth_;
  int64_t segments_;
  BufferRef packed_;
  const StridedOperand* packed_source_ = nullptr;
};

}  // namespace brazen::cpu
