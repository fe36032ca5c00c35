#include "ops/index_arrays.h"

#include <algorithm>
#include <limits>

#include "core/view.h"
#include "ops/axes.h"
#include "ops/host.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/recording.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen {
namespace {

int axes_named_by(const Index& index) {
  if (const auto* array = std::get_if<Array>(&index)) {
    if (is_inexact(array->dtype())) {
      fail<IndexError>("an index array must have an integer or bool dtype, got {}",
                       name(array->dtype()));
    }
    return array->dtype() == DType::boolean ? array->ndim() : 1;
  }
  return std::holds_alternative<std::int64_t>(index) || std::holds_alternative<Slice>(index) ? 1
                                                                                             : 0;
}

// An extent of 0 matches any other, and selects nothing.
Array checked_mask(const Array& mask, const Shape& shape, int axis) {
  const Shape covered(std::span(shape.begin() + axis, mask.ndim()));
  if (mask.shape() == covered) return mask;
  const auto matches = [](std::int64_t own, std::int64_t other) {
    return own == other || own == 0;
  };
  if (!std::ranges::equal(mask.shape(), covered, matches)) {
    fail<IndexError>("a mask of shape {} does not match shape {} from axis {} on",
                     to_string(mask.shape()), to_string(shape), axis);
  }
  return Array(nodes::filled(covered, false, DType::boolean));
}

Array offsets_of_mask(const Array& mask, int first, const Shape& strides) {
  Array flat = set_positions(mask);
  if (mask.ndim() == 0) return flat;
  const Shape dense = dense_strides(mask.shape());
  const std::int64_t step = strides[first + mask.ndim() - 1];
  bool is_even = true;
  for (int axis = 0; axis < mask.ndim(); ++axis)
    is_even &= strides[first + axis] == dense[axis] * step;
  if (is_even || flat.size() == 0) return step == 1 ? flat : flat * step;
  Array offsets = flat % mask.shape()[mask.ndim() - 1] * step;
  for (int axis = 0; axis + 1 < mask.ndim(); ++axis) {
    offsets =
        offsets + floor_divide(flat, dense[axis]) % mask.shape()[axis] * strides[first + axis];
  }
  return offsets;
}

}  // namespace

int unnamed_axes(const Shape& shape, std::span<const Index> indices) {
  std::int64_t named = 0;
  int ellipses = 0;
  for (const Index& index : indices) {
    named += axes_named_by(index);
    ellipses += std::holds_alternative<Ellipsis>(index) ? 1 : 0;
  }
  // Each axis can be dropped by an integer and each added by NewAxis, and there is one ellipsis.
  if (named > shape.rank() || indices.size() > 2 * kMaxRank + 1) {
    fail<IndexError>("{} indices are too many for shape {}", indices.size() - ellipses,
                     to_string(shape));
  }
  if (ellipses > 1) fail<IndexError>("an index can have only one ellipsis");
  return shape.rank() - static_cast<int>(named);
}

bool has_index_arrays(std::span<const Index> indices) {
  return std::ranges::any_of(indices, [](const Index& index) {
    const auto* array = std::get_if<Array>(&index);
    return array != nullptr && (array->ndim() > 0 || array->dtype() == DType::boolean);
  });
}

// As in NumPy, integers count as arrays here: if all stand together, the result's axes go there.
SplitIndex::SplitIndex(const Shape& shape, std::span<const Index> indices) {
  const int unnamed = unnamed_axes(shape, indices);
  int axis = 0;
  int view_axis = 0;
  int groups = 0;
  bool is_in_group = false;
  for (const Index& index : indices) {
    const auto* array = std::get_if<Array>(&index);
    const bool is_integer = std::holds_alternative<std::int64_t>(index);
    const bool joins = array != nullptr || is_integer;
    if (!std::exchange(is_in_group, joins) && joins) place = ++groups == 1 ? view_axis : 0;
    const int count = std::holds_alternative<Ellipsis>(index) ? unnamed : axes_named_by(index);
    if (array != nullptr) {
      arrays.push_back({*array, axis, view_axis, count});
      if (arrays.back().is_mask()) arrays.back().values = checked_mask(*array, shape, axis);
      keeping.insert(keeping.end(), count, Slice{});
    } else {
      keeping.push_back(index);
      others.push_back(index);
    }
    axis += count;
    if (!is_integer) view_axis += std::holds_alternative<NewAxis>(index) ? 1 : count;
  }
  if (std::ranges::none_of(
          others, [](const Index& index) { return std::holds_alternative<Ellipsis>(index); })) {
    keeping.emplace_back(Ellipsis{});  // so that a 0-d result is a view too
  }
}

Array SplitIndex::masked_view(const Array& x) const {
  Array view = slice(x, keeping);
  const IndexArray& mask = arrays[0];
  for (int moved = 0; mask.view_axis != place && moved < mask.axis_count; ++moved) {
    view = moveaxis(view, mask.view_axis + moved, place + moved);
  }
  return view;
}

Array from_start(const Array& indices, std::int64_t extent) {
  const Array wide = astype(indices, DType::int64);
  const Op op = indices.node()->op;
  return op == Op::iota || is_arg_reduction(op) ? wide : where(indices < 0, wide + extent, wide);
}

Array offsets_of(const SplitIndex& split, int IndexArray::* which_axis, const Shape& shape,
                 const Shape& strides, Check check) {
  // No kernel will read from an empty array, so no kernel would check the indices.
  if (shape.element_count() == 0) check = Check::now;
  std::optional<Array> total;
  for (const IndexArray& array : split.arrays) {
    const int axis = array.*which_axis;
    const Array offsets =
        array.is_mask()
            ? offsets_of_mask(array.values, axis, strides)
            : from_start(Array(checked_indices(array.values, shape[axis], check)), shape[axis]) *
                  strides[axis];
    try {
      total = total ? *total + offsets : offsets;
    } catch (const ValueError&) {
      fail<IndexError>("index arrays of shapes {} and {} do not broadcast",
                       to_string(total.value().shape()), to_string(offsets.shape()));
    }
  }
  return total.value();
}

Array coordinates(std::int64_t extent, int axis, int rank) {
  Shape shape;
  for (int each = 0; each < rank; ++each) shape.push_back(each == axis ? extent : 1);
  return Array(nodes::reshape(nodes::iota(extent), shape));
}

std::vector<Index> along_axis(const Shape& shape, const Array& indices, std::int64_t axis) {
  if (!is_integer(indices.dtype())) {
    fail<TypeError>("indices must have an integer dtype, got {}", name(indices.dtype()));
  }
  const int along = checked_axis(axis, shape.rank());
  std::vector<Index> all;
  all.reserve(shape.rank());
  for (int each = 0; each < shape.rank(); ++each) {
    all.emplace_back(each == along ? indices : coordinates(shape[each], each, shape.rank()));
  }
  return all;
}

Array set_positions(const Array& mask) {
  sync({&mask, 1}, Wait::no);
  const bool fits = mask.size() <= std::numeric_limits<std::int32_t>::max();
  const Array count = sum(reshape(mask, {-1}), {}, false, fits ? DType::int32 : DType::int64);
  return Array(make_node(Op::nonzero, DType::int64, {item<std::int64_t>(count)}, {mask.node()}));
}

}  // namespace brazen
