// The reductions and scans that leave NaN out. Their dtypes are those of the plain ones.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/axes.h"
#include "ops/operand.h"

namespace brazen {

// NaN counts as 0 in a sum and as 1 in a product.
Array nansum(const Operand& x, const Axes& axes = {}, bool keepdims = false,
             std::optional<DType> dtype = {});
Array nanprod(const Operand& x, const Axes& axes = {}, bool keepdims = false,
              std::optional<DType> dtype = {});
Array nancumsum(const Operand& x, std::optional<std::int64_t> axis = {},
                std::optional<DType> dtype = {});
Array nancumprod(const Operand& x, std::optional<std::int64_t> axis = {},
                 std::optional<DType> dtype = {});

// These give NaN where too few numbers are left.
Array nanmean(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array nanvar(const Operand& x, const Axes& axes = {}, bool keepdims = false, double correction = 0);
Array nanstd(const Operand& x, const Axes& axes = {}, bool keepdims = false, double correction = 0);
Array nanmax(const Operand& x, const Axes& axes = {}, bool keepdims = false);
Array nanmin(const Operand& x, const Axes& axes = {}, bool keepdims = false);

// These evaluate a float array, and throw ValueError if a slice has only NaN.
Array nanargmax(const Operand& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);
Array nanargmin(const Operand& x, std::optional<std::int64_t> axis = {}, bool keepdims = false);

}  // namespace brazen
