#include "python/bindings/functions.h"

namespace brazen::python {

void define_attention_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
