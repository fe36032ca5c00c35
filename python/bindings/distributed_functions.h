// bz.distributed.
#pragma once

#include "python/bindings/cpython.h"

namespace brazen::python {

void define_distributed_functions(PyObject* module);

}  // namespace brazen::python
