// NumPy's products other than matmul, and diagonals. They take every dtype.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen {

// These four have the dtypes of matmul, and the first two conjugate `a`.
// Along that axis of each. The other axes broadcast.
Array vecdot(const Operand& a, const Operand& b, std::int64_t axis = -1);
// Of the flattened arrays.
Array vdot(const Operand& a, const Operand& b);
// Over the last axis of `a` and the last but one of `b`, or its only one.
Array dot(const Operand& a, const Operand& b);
// Over the last axes.
Array inner(const Operand& a, const Operand& b);

// Of the flattened arrays.
Array outer(const Operand& a, const Operand& b);
Array kron(const Operand& a, const Operand& b);
// Along that axis of each, which has extent 3.
Array cross(const Operand& a, const Operand& b, std::int64_t axis = -1);

// Read-only, and the last axis of the result. `offset` counts upwards from the main diagonal.
Array diagonal(const Operand& x, std::int64_t offset = 0, std::int64_t row_axis = 0,
               std::int64_t column_axis = 1);
// Its sum.
Array trace(const Operand& x, std::int64_t offset = 0, std::int64_t row_axis = 0,
            std::int64_t column_axis = 1, std::optional<DType> dtype = {});
// The diagonal of a matrix, or the matrix with a vector for its diagonal.
Array diag(const Operand& x, std::int64_t offset = 0);

}  // namespace brazen
