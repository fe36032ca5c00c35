// NumPy's ways to join arrays that may lack some axes.
#pragma once

#include <span>

#include "ops/operand.h"

namespace brazen {

// A view with at least 1, 2 or 3 axes. A vector becomes (1, n) or (1, n, 1), and a matrix (m, n,
// 1).
Array atleast(const Operand& x, int rank);

// Along axis 1, or 0 for vectors.
Array hstack(std::span<const Array> arrays, Site site = Site::here());
// Along axis 0, with vectors as rows.
Array vstack(std::span<const Array> arrays, Site site = Site::here());
// Along axis 2.
Array dstack(std::span<const Array> arrays, Site site = Site::here());
// Along axis 1, with vectors as columns.
Array column_stack(std::span<const Array> arrays, Site site = Site::here());

}  // namespace brazen
