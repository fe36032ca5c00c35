// Ops that rearrange an array's elements and give a view of it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

// One extent may be -1, and takes what is left.
Array reshape(const Operand& x, const Shape& shape);
// With one axis. As in NumPy, it is a view only if the elements are adjacent and in order.
Array ravel(const Operand& x);
// Never a view. The axes from `first` to `last` become one.
Array flatten(const Operand& x, std::int64_t first = 0, std::int64_t last = -1);
// `axes` are positions in the result.
Array expand_dims(const Operand& x, const Axes& axes);
// By default, every axis of extent 1.
Array squeeze(const Operand& x, const Axes& axes = {});

Array permute_dims(const Operand& x, const Axes& order);
// Reverses the order of the axes.
Array transpose(const Operand& x);
// Swaps the last two axes.
Array matrix_transpose(const Operand& x);
Array swapaxes(const Operand& x, std::int64_t first, std::int64_t second);
Array moveaxis(const Operand& x, const Axes& source, const Axes& destination);
Array flip(const Operand& x, const Axes& axes = {});

Shape broadcast_shapes(const Shape& first, const Shape& second);
Array broadcast_to(const Operand& x, const Shape& shape);
std::vector<Array> broadcast_arrays(std::span<const Array> arrays, Site site = Site::here());

}  // namespace brazen
