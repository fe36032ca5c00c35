// Ops that combine the elements along some axes. With `keepdims`, those axes stay, of extent 1.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

// Without a dtype: int64 for bool and signed integers, uint64 for unsigned ones, float32 for half
// types. With one, `x` is cast to it first.
Array sum(const Operand& x, const Axes& axes = {}, bool keepdims = false,
          std::optional<DType> dtype = {});
Array prod(const Operand& x, const Axes& axes = {}, bool keepdims = false,
           std::optional<DType> dtype = {});

// NaN wins. These four throw ValueError for an empty axis.
Array max(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array min(const Operand& x, const Axes& axes = {}, bool keepdims = false);
// The first position of the extreme along `axis`, or in the flattened array.
Array argmax(const Operand& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);
Array argmin(const Operand& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);

Array any(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array all(const Operand& x, const Axes& axes = {}, bool keepdims = false);

// Half types give float32. Integers are worked on in float64 and give default_float.
Array mean(const Operand& x, const Axes& axes = {}, bool keepdims = false);
// The divisor is the number of elements less `correction`.
Array var(const Operand& x, const Axes& axes = {}, bool keepdims = false, double correction = 0);
// Python's `std`, which is the name of a namespace here.
Array stddev(const Operand& x, const Axes& axes = {}, bool keepdims = false, double correction = 0);

}  // namespace brazen
