#include "python/bindings/functions.h"

namespace brazen::python {

void define_expression_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
