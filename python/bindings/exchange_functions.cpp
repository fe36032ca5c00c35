#include "python/bindings/functions.h"

namespace brazen::python {

void define_exchange_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
