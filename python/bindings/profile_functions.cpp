#include "python/bindings/functions.h"

namespace brazen::python {

void define_profile_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
