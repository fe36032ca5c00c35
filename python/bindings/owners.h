// Python's objects and deleters, for the runtime to keep. It may let go of them on any thread and
// at exit, where no Python code can run.
#pragma once

#include <memory>

#include "python/bindings/cpython.h"

namespace brazen::python {

// A new reference, which is dropped by the next thread that can run Python code.
std::shared_ptr<PyObject> keep_object(PyObject* object);

// For the owner of a buffer. That goes outside brazen's locks, so it is dropped at once if the
// thread has Python's.
std::shared_ptr<void> keep_owner(std::shared_ptr<void> owner);

}  // namespace brazen::python
