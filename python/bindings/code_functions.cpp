#include "python/bindings/functions.h"

namespace brazen::python {

void define_code_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
