#include "python/bindings/functions.h"

namespace brazen::python {

void define_ordering_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
