// Python objects to the parameter types of the ops, and back. What is common is handled here, and
// the rest by the package's Python source.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/axes.h"
#include "ops/indexing.h"
#include "ops/operand.h"
#include "python/bindings/array_object.h"

namespace brazen::python {

// The arguments of one call, some of which may be null. A list of floats becomes float64 if one of
// them is float64 or names a dtype, so that it is rounded at most once.
using Companions = std::span<PyObject* const>;

inline bool is_number(PyObject* object) {
  return PyFloat_CheckExact(object) || PyLong_Check(object) || PyFloat_Check(object) ||
         PyComplex_Check(object);
}

// Keeps alive whatever a Python object had to be converted to.
class HeldOperand {
 public:
  HeldOperand(PyObject* object, Companions companions) : object_(object) {
    if (!is_array(object) && !is_number(object)) [[unlikely]] {
      convert(companions);
    }
  }

  // False for an object that is nothing like an array, which may have its own operators.
  bool is_supported() const { return object_ != Py_NotImplemented; }

  // NOLINTNEXTLINE(*-explicit-*)
  operator Operand() const {
    if (is_array(object_)) return {array_of(object_), Site()};
    return {scalar(), Site()};
  }
  // For the right side of an assignment, which has to know a temporary from a named array.
  Operand assigned() const {
#if PY_VERSION_HEX >= 0x030E0000  // The stack borrows a local variable's reference.
    const bool is_temporary = PyUnstable_Object_IsUniqueReferencedTemporary(object_) != 0;
#else
    const bool is_temporary = Py_REFCNT(object_) == 1;
#endif
    if (!is_temporary || !is_array(object_)) return *this;
    return {std::move(reinterpret_cast<ArrayObject*>(object_)->array), Site()};  // only borrowed
  }

 private:
  void convert(Companions companions);
  Scalar scalar() const;

  PyObject* object_;
  Reference converted_;
};

// These throw TypeError for an object of the wrong type.
HeldOperand to_operand(PyObject* object, Companions companions = {});
Scalar to_scalar(PyObject* object);
std::vector<Array> to_arrays(PyObject* sequence);
Array to_indices(PyObject* object);
// What stands between the brackets of x[...].
std::span<PyObject* const> keys_in(PyObject* const& key);
std::vector<Index> to_index_list(PyObject* key);
// For an argument that must not be a copy, which would have no history and take no write.
const Array& own_array(std::string_view function, PyObject* object);
DType to_dtype(PyObject* object);
std::int64_t to_integer(PyObject* object);
// Arrays have both a length and __index__, and which of them works depends on the rank.
bool has_length(PyObject* object);
// From an integer or a sequence of them.
Shape to_shape(PyObject* object);

// Borrowed.
inline PyObject* dtype_object(DType dtype) {
  return PyTuple_GET_ITEM(package.dtypes, static_cast<int>(dtype));
}
Reference to_tuple(const Shape& shape);
Reference to_tuple(std::span<const Array> arrays);
Reference to_python(const Scalar& scalar);

}  // namespace brazen::python
