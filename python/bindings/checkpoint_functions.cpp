#include "python/bindings/functions.h"

namespace brazen::python {

void define_checkpoint_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
