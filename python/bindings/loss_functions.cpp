#include "python/bindings/functions.h"

namespace brazen::python {

void define_loss_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
