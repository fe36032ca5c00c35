// Internal: what reading and writing at index arrays have in common.
#pragma once

#include <span>
#include <vector>

#include "ops/indexing.h"

namespace brazen {

// Throws IndexError for too many. The axes that an ellipsis stands for, or that are left over.
int unnamed_axes(const Shape& shape, std::span<const Index> indices);

// A mask, or integers with axes.
bool has_index_arrays(std::span<const Index> indices);

struct IndexArray {
  Array values;
  int axis;        // the first that it indexes
  int view_axis;   // the same, after SplitIndex::keeping
  int axis_count;  // a mask's rank, or 1

  bool is_mask() const { return values.dtype() == DType::boolean; }
};

struct SplitIndex {
  SplitIndex(const Shape& shape, std::span<const Index> indices);

  std::vector<IndexArray> arrays;
  // The other indices, with the arrays' axes left whole, and for an array that lacks those.
  std::vector<Index> keeping;
  std::vector<Index> others;
  // How many axes of the result come before those of the arrays.
  int place = 0;

  bool is_one_mask() const { return arrays.size() == 1 && arrays[0].is_mask(); }
  // For one mask: the view of `x` whose axes from `place` on it covers.
  Array masked_view(const Array& x) const;
};

enum class Check : bool { when_evaluated, now };

// As int32 or int64, and in range or marked to fail.
NodeRef checked_indices(Array indices, std::int64_t extent, Check check);

// For checked indices.
Array from_start(const Array& indices, std::int64_t extent);

// The int64 offset of each element that the arrays name together, in a layout whose axes
// `which_axis` gives.
Array offsets_of(const SplitIndex& split, int IndexArray::* which_axis, const Shape& shape,
                 const Shape& strides, Check check);

// 0 to extent - 1, along one axis of `rank`.
Array coordinates(std::int64_t extent, int axis, int rank);

// Index arrays for every axis: `indices` along one, and the coordinates in `shape` along the rest.
std::vector<Index> along_axis(const Shape& shape, const Array& indices, std::int64_t axis);

// The flat positions where a mask is set. It evaluates the mask.
Array set_positions(const Array& mask);

}  // namespace brazen
