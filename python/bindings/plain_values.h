// The usual arguments of asarray, read here since Python code takes many times what NumPy does.
// Anything else, and every error, is left to brazen/_numpy.py.
#pragma once

#include "python/bindings/cpython.h"

namespace brazen::python {

void define_plain_values(PyObject* module);

}  // namespace brazen::python
