// Evaluation on behalf of Python code: other threads run meanwhile.
#pragma once

#include <span>

#include "ops/evaluation.h"
#include "python/bindings/cpython.h"

namespace brazen::python {

// Each object is an Array, or a list or tuple of them.
PendingArrays pending_among(std::span<PyObject* const> objects);

// The array's host_values. After this, reading them again neither computes nor copies, unless its
// memory is shared.
BufferRef fetch_released(const Array& array);

}  // namespace brazen::python
