// The buffer protocol: a read-only snapshot of an array's values, as `x.data` is.
#pragma once

#include <optional>
#include <string_view>

#include "core/dtype.h"
#include "python/bindings/cpython.h"

namespace brazen::python {

int get_buffer(PyObject* self, Py_buffer* view, int request);
void release_buffer(PyObject* self, Py_buffer* view);

// Whether Ctrl-C ended the latest request for a buffer, which was for this array. NumPy drops the
// error and calls __array__, which must not begin the work again.
bool was_buffer_interrupted(PyObject* self);

// Nothing for a format that brazen's own buffers never have.
std::optional<DType> dtype_of_format(std::string_view format);

}  // namespace brazen::python
