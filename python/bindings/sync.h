// Evaluation on behalf of Python code: other threads run meanwhile.
#pragma once

#include <span>

#include "ops/evaluation.h"
#include "python/bindings/cpython.h"

namespace brazen::python {

// Each object is an Array, or a list or tuple of them.
PendingArrays pending_among(std::span<PyObject* const> objects);

// After this, reading the array's values neither computes nor copies.
void fetch_released(const Array& array);

}  // namespace brazen::python
