#include "python/bindings/functions.h"

namespace brazen::python {

void define_meta_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
