#include "python/bindings/functions.h"

namespace brazen::python {

void define_statistics_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
