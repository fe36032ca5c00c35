#include "kernels/cpu/products/operand.h"

namespace brazen::cpu {

Block StridedOperand::block(const void* data, int64_t batch, Range outer, Range depth,
                            void* /*staging*/) const {
  int64_t offset = outer.begin * factor_.outer_stride + depth.begin * factor_.depth_stride;
  for (int axis = batch_.rank() - 1; batch != 0; batch /= batch_[axis--]) {
    offset += batch % batch_[axis] * factor_.batch_strides[axis];
  }
  return {advanced(data, offset * item_bytes()), factor_.outer_stride, factor_.depth_stride};
}

int64_t StridedOperand::matrix_count() const { return matrix_of(batch_.element_count() - 1) + 1; }

int64_t StridedOperand::matrix_of(int64_t batch) const {
  int64_t matrix = 0;
  int64_t weight = 1;
  for (int axis = batch_.rank() - 1; batch != 0; batch /= batch_[axis--]) {
    if (factor_.batch_strides[axis] == 0) continue;
    matrix += batch % batch_[axis] * weight;
    weight *= batch_[axis];
  }
  return matrix;
}

int64_t StridedOperand::first_batch_of(int64_t matrix) const {
  int64_t batch = 0;
  int64_t weight = 1;
  for (int axis = batch_.rank() - 1; matrix != 0; weight *= batch_[axis--]) {
    if (factor_.batch_strides[axis] == 0) continue;
    batch += matrix % batch_[axis] * weight;
    matrix /= batch_[axis];
  }
  return batch;
}

void StridedOperand::describe(std::vector<int64_t>& key) const {
  key.insert(key.end(), {item_bytes(), factor_.outer_stride, factor_.depth_stride});
  for (int axis = 0; axis < batch_.rank(); ++axis) {
    const int64_t stride = factor_.batch_strides[axis];
    if (stride != 0) key.insert(key.end(), {batch_[axis], stride});
  }
}

}  // namespace brazen::cpu
