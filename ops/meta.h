// Meta-operators: index arithmetic from which convolutions, pooling and the like can be written,
// and which fuses with its neighbours. See docs/meta-operators.md. None of them gives a view.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

// For each position (i0, i1, ...) in an array y, one in an array x, as C integer expressions.
struct Reindexing {
  std::vector<std::string> indexes;  // one for each axis of x
  // A position overflows where one of these holds, or where an index is out of range.
  std::vector<std::string> overflow_conditions{};
  std::vector<Array> extras{};  // read by @e0(...), @e1(...) and so on
};

// The y of this shape that has the elements of `x`, and `overflow_value` where they overflow.
Array reindex(const Operand& x, const Shape& shape, const Reindexing& reindexing,
              const Scalar& overflow_value = 0);

enum class Combine : std::uint8_t { add, multiply, maximum, minimum };

// The x of this shape in which the elements of `y` are combined, but for those that overflow. It
// has the dtype of `y`, and the identity of the op where nothing arrives.
Array reindex_reduce(const Operand& y, Combine combine, const Shape& shape,
                     const Reindexing& reindexing);

// Each element's coordinate along the axis.
Array index(const Shape& shape, std::int64_t axis, DType dtype = DType::int64,
            Site site = Site::here());
// In the shape of `like`, and where that was placed.
Array index_like(const Operand& like, std::int64_t axis, DType dtype = DType::int64);

// Gives `x` new axes at these positions of the result, and broadcasts it against the shape.
Array broadcast(const Operand& x, const Shape& shape, const Axes& new_axes = Axes(Shape()));

// The axes in the order given, or by default reversed.
Array fuse_transpose(const Operand& x, const Axes& order = {});

}  // namespace brazen
