// brazen.Array: a Python object that holds one C++ Array.
#pragma once

#include <array>
#include <new>
#include <utility>
#include <vector>

#include "core/array.h"
#include "python/bindings/caller_site.h"
#include "python/bindings/cpython.h"

namespace brazen::python {

struct ArrayObject {
  PyObject header;
  Array array;
  bool is_container;  // made by asarray, a creation function, a copy or a cast
};

inline constinit PyTypeObject* array_type = nullptr;

// The type cannot be subclassed.
inline bool is_array(PyObject* object) { return Py_IS_TYPE(object, array_type); }
inline const Array& array_of(PyObject* object) {
  return reinterpret_cast<ArrayObject*>(object)->array;
}

// Whether NumPy would have an immutable scalar here, such as a sum, so that `+=` makes a new one.
inline bool stands_for_scalar(PyObject* object) {
  const Array& array = array_of(object);
  return !array.is_deferred() && array.ndim() == 0 && !array.is_view() &&
         !reinterpret_cast<ArrayObject*>(object)->is_container;
}

// Most objects die young, so a few are kept for reuse. The interpreter lock guards these.
inline constinit std::array<ArrayObject*, 32> spare_objects{};
inline constinit std::size_t spare_object_count = 0;

// A new reference.
inline PyObject* wrap(Array array, bool is_container = false) {
  ArrayObject* object = nullptr;
  if (spare_object_count != 0) {
    object = spare_objects[--spare_object_count];
    PyObject_Init(&object->header, array_type);
  } else {
    object = PyObject_New(ArrayObject, array_type);
    if (object == nullptr) throw PythonError();
  }
  new (&object->array) Array(std::move(array));
  object->is_container = is_container;
  return &object->header;
}

// Runs the body of a function that the interpreter calls and that records nodes.
template <class Body>
PyObject* recording(const Body& body) {
  return guarded([&] {
    const SiteScope scope(caller_site());
    return body();
  });
}

void add_array_type(PyObject* module);

// The parts of the type that have files of their own.
template <class Target>
PyType_Slot slot(int id, Target* target) {
  return {id, reinterpret_cast<void*>(target)};
}
void add_operator_slots(std::vector<PyType_Slot>& slots);
void add_subscript_slots(std::vector<PyType_Slot>& slots);
void add_value_slots(std::vector<PyType_Slot>& slots);
PyObject* complex_method(PyObject* self, PyObject* unused);
PyObject* item_method(PyObject* self, PyObject* unused);

}  // namespace brazen::python
