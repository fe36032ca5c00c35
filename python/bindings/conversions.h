// Python objects to the parameter types of the ops, and back. What is common is handled here, and
// the rest by the package's Python source.
#pragma once

#include <cstdint>
#include <vector>

#include "ops/axes.h"
#include "ops/operand.h"
#include "python/bindings/array_object.h"

namespace brazen::python {

// Keeps alive whatever a Python object had to be converted to.
class HeldOperand {
 public:
  explicit HeldOperand(PyObject* object) : object_(object) {
    if (!is_array(object) && !PyFloat_Check(object) && !PyLong_Check(object)) [[unlikely]] {
      converted_ = own(PyObject_CallOneArg(package.as_operand, object));
      object_ = converted_.get();
    }
  }

  // False for an object that is nothing like an array, which may have its own operators.
  bool is_supported() const { return object_ != Py_NotImplemented; }

  // NOLINTNEXTLINE(*-explicit-*)
  operator Operand() const {
    if (is_array(object_)) return {array_of(object_), Site()};
    return {scalar(), Site()};
  }

 private:
  Scalar scalar() const;

  PyObject* object_;
  Reference converted_;
};

// These throw TypeError for an object of the wrong type.
HeldOperand to_operand(PyObject* object);
Scalar to_scalar(PyObject* object);
std::vector<Array> to_arrays(PyObject* sequence);
Array to_indices(PyObject* object);
DType to_dtype(PyObject* object);
std::int64_t to_integer(PyObject* object);
// From an integer or a sequence of them.
Shape to_shape(PyObject* object);

// Borrowed.
inline PyObject* dtype_object(DType dtype) {
  return PyTuple_GET_ITEM(package.dtypes, static_cast<int>(dtype));
}
Reference to_tuple(const Shape& shape);
Reference to_python(const Scalar& scalar);

}  // namespace brazen::python
