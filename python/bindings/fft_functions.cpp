#include "python/bindings/functions.h"

namespace brazen::python {

void define_fft_functions(PyObject* /*module*/) {}

}  // namespace brazen::python
