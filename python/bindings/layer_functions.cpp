#include "python/bindings/functions.h"

namespace brazen::python {

void define_layer_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
