#include "python/bindings/functions.h"

namespace brazen::python {

void define_linalg_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
