// Internal: `x[mask]` without evaluating the mask.
//
// The result's shape depends on data, so it is deferred: it stands for the whole of `x` beside the
// mask. Element-wise ops keep it so, and assigning it at the same mask is a `where`. Anything else
// evaluates the mask and takes the elements.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <span>

#include "ops/operand.h"

namespace brazen {

// The mask covers the axes of `source` from `axis` on.
Array select(const Array& source, const Array& mask, int axis);

// The mask with an axis of extent 1 for each that comes after those it covers.
Array broadcastable_mask(const Array& mask, int axis, int rank);

// What stands for `x` at every position of an array of `shape`, if the elements that the mask
// selects need not be counted for that.
std::optional<Array> at_every_position(const Operand& x, const Array& mask, int axis,
                                       const Shape& shape);

inline bool is_deferred(const Operand& x) { return !x.is_scalar() && x.array().is_deferred(); }

using Operands = std::span<const Operand>;

// An element-wise op on operands of which some are deferred, if its result can be too.
std::optional<Array> map_deferred(std::initializer_list<Operand> operands,
                                  const std::function<Array(Operands)>& op);

}  // namespace brazen
