#include "python/bindings/functions.h"

namespace brazen::python {

void define_manipulation_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
