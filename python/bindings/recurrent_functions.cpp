#include "python/bindings/functions.h"

namespace brazen::python {

void define_recurrent_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
