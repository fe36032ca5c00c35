#include "python/bindings/functions.h"

namespace brazen::python {

void define_optimizer_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
