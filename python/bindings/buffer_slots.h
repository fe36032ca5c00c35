// The buffer protocol: a read-only snapshot of an array's values, as `x.data` is.
#pragma once

#include <optional>
#include <string_view>

#include "core/dtype.h"
#include "python/bindings/cpython.h"

namespace brazen::python {

int get_buffer(PyObject* self, Py_buffer* view, int request);
void release_buffer(PyObject* self, Py_buffer* view);

// Nothing for a format that brazen's own buffers never have.
std::optional<DType> dtype_of_format(std::string_view format);

}  // namespace brazen::python
