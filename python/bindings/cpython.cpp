#include "python/bindings/cpython.h"

#include <new>

#include "core/error.h"

namespace brazen::python {
namespace {

template <class Type>
bool is(const std::exception& error) {
  return dynamic_cast<const Type*>(&error) != nullptr;
}

PyObject* python_type_of(const std::exception& error) {
  if (is<AxisError>(error)) return package.axis_error;
  if (is<LinAlgError>(error)) return package.lin_alg_error;
  if (is<ValueError>(error)) return PyExc_ValueError;
  if (is<TypeError>(error)) return PyExc_TypeError;
  if (is<IndexError>(error)) return PyExc_IndexError;
  if (is<OverflowError>(error)) return PyExc_OverflowError;
  if (is<FloatingPointError>(error)) return PyExc_FloatingPointError;
  if (is<MemoryError>(error) || is<std::bad_alloc>(error)) return PyExc_MemoryError;
  if (is<NotImplementedError>(error)) return PyExc_NotImplementedError;
  if (is<CompileError>(error)) return package.compile_error;
  if (is<DeviceError>(error)) return package.device_error;
  return PyExc_RuntimeError;
}

}  // namespace

std::string_view text_of(PyObject* string) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(string, &size);
  if (text == nullptr) throw PythonError();
  return {text, static_cast<std::size_t>(size)};
}

void set_python_error(const std::exception& error) noexcept {
  // Unlike PyErr_SetString, this takes a message that is not UTF-8, as a compiler's may be.
  if (!is<PythonError>(error)) PyErr_Format(python_type_of(error), "%s", error.what());
}

}  // namespace brazen::python
