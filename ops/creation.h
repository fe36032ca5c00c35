// Arrays made from a formula. They are lazy, and take no memory when fused into their readers.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen {

// Without a dtype, the value's own. An array value is broadcast.
Array full(const Shape& shape, const Operand& value, std::optional<DType> dtype = {});
// Without a dtype, default_float.
Array zeros(const Shape& shape, std::optional<DType> dtype = {}, Site site = Site::here());
Array ones(const Shape& shape, std::optional<DType> dtype = {}, Site site = Site::here());
// Zeros, which cost no more than unset values would.
Array empty(const Shape& shape, std::optional<DType> dtype = {}, Site site = Site::here());

// With the shape of `x`, and by default its dtype.
Array full_like(const Operand& x, const Operand& value, std::optional<DType> dtype = {});
Array zeros_like(const Operand& x, std::optional<DType> dtype = {});
Array ones_like(const Operand& x, std::optional<DType> dtype = {});
Array empty_like(const Operand& x, std::optional<DType> dtype = {});

// start, start + step, ... short of stop. int64 if all three are integers, else default_float.
Array arange(const Scalar& start, const Scalar& stop, const Scalar& step = 1,
             std::optional<DType> dtype = {}, Site site = Site::here());
inline Array arange(const Scalar& stop, std::optional<DType> dtype = {}, Site site = Site::here()) {
  return arange(0, stop, 1, dtype, site);
}

// The points lie along a new first axis, before those that the ends broadcast to.
Array linspace(const Operand& start, const Operand& stop, std::int64_t count,
               std::optional<DType> dtype = {}, bool endpoint = true);

// Ones on a diagonal, counted upwards from the main one. Square unless `columns` is given.
Array eye(std::int64_t rows, std::optional<std::int64_t> columns = {}, std::int64_t diagonal = 0,
          std::optional<DType> dtype = {}, Site site = Site::here());

}  // namespace brazen
