// Internal: puts the elements of a view back where they came from, for writes and for gradients.
#pragma once

#include <optional>

#include "core/array.h"

namespace brazen {

// Undoes a reshape, permute or slice of an operand of `shape`. What a slice left out becomes zeros.
Array undo_view(Op op, const Attributes& attributes, const Shape& shape, const Array& values);

// Where the elements of an array lie in a row-major one.
struct Window {
  std::int64_t offset = 0;
  Shape shape;
  Shape strides;

  bool operator==(const Window&) const = default;
};

// `base` with values of the window's shape written there, each moved on by its entry in `offsets`,
// which broadcasts to that shape.
NodeRef put(const NodeRef& base, const Array& values, const Window& window, Put kind,
            std::optional<Array> offsets = {});

// The flat position of each element that a put with these attributes writes, as (runs, run).
Array put_positions(const Attributes& put, const std::optional<Array>& offsets);

Array part(const Array& x, int axis, std::int64_t start, std::int64_t count);
Array pad_axis(const Array& x, int axis, std::int64_t before, std::int64_t after, int value = 0);
// As (what is before the axis, the axis, what is after), which leaves room for one more axis.
Array around(const Array& x, int axis);

}  // namespace brazen
