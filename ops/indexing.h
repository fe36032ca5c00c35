// Selecting elements by position.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <variant>

#include "ops/operand.h"

namespace brazen {

// Python's `start:stop:step`. Slice{} is the whole axis, and Slice{.step = -1} reverses it.
struct Slice {
  std::optional<std::int64_t> start = std::nullopt;
  std::optional<std::int64_t> stop = std::nullopt;
  std::int64_t step = 1;
};
struct NewAxis {};
struct Ellipsis {};
using Index = std::variant<std::int64_t, Slice, NewAxis, Ellipsis>;

// NumPy's basic indexing: slice(x, {0, Slice{1, -1}, NewAxis{}}) is x[0, 1:-1, None]. The result is
// a view, unless integers alone pick out one element.
Array slice(const Operand& x, std::span<const Index> indices);
inline Array slice(const Operand& x, std::initializer_list<Index> indices) {
  return slice(x, std::span(indices));
}

// The elements at integer `indices` along `axis`, or in the flattened array. An index out of range
// throws IndexError: here if the indices are stored, else when the result is evaluated.
Array take(const Operand& x, const Operand& indices, std::optional<std::int64_t> axis = {});

}  // namespace brazen
