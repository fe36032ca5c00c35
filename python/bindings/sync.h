// Evaluation on behalf of Python code: other threads run meanwhile.
#pragma once

#include <span>

#include "ops/evaluation.h"
#include "python/bindings/cpython.h"

namespace brazen::python {

// Each object is an Array, or a list or tuple of them.
PendingArrays pending_among(std::span<PyObject* const> objects);

void sync_released(const PendingArrays& pending);
void sync_released(const Array& array);

}  // namespace brazen::python
