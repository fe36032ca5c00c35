// The buffer protocol: a read-only snapshot of an array's values, as `x.data` is.
#pragma once

#include "python/bindings/cpython.h"

namespace brazen::python {

int get_buffer(PyObject* self, Py_buffer* view, int request);
void release_buffer(PyObject* self, Py_buffer* view);

}  // namespace brazen::python
