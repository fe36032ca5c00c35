#include "python/bindings/array_object.h"

#include <array>

#include "ops/complex.h"
#include "ops/recording.h"
#include "ops/views.h"
#include "python/bindings/conversions.h"

namespace brazen::python {
namespace {

void deallocate(PyObject* self) {
  reinterpret_cast<ArrayObject*>(self)->array.~Array();
  if (spare_object_count < spare_objects.size()) {
    spare_objects[spare_object_count++] = reinterpret_cast<ArrayObject*>(self);
  } else {
    PyObject_Free(self);
  }
  Py_DECREF(array_type);
}

PyObject* get_shape(PyObject* self, void* /*closure*/) {
  return guarded([&] { return to_tuple(array_of(self).shape()).release(); });
}

PyObject* get_ndim(PyObject* self, void* /*closure*/) {
  return guarded([&] { return PyLong_FromLong(array_of(self).ndim()); });
}

PyObject* get_size(PyObject* self, void* /*closure*/) {
  return guarded([&] { return PyLong_FromLongLong(array_of(self).size()); });
}

PyObject* get_itemsize(PyObject* self, void* /*closure*/) {
  return guarded([&] { return PyLong_FromLong(item_size(array_of(self).dtype())); });
}

PyObject* get_nbytes(PyObject* self, void* /*closure*/) {
  const Array& x = array_of(self);
  return guarded([&] { return PyLong_FromLongLong(x.size() * item_size(x.dtype())); });
}

PyObject* get_dtype(PyObject* self, void* /*closure*/) {
  return guarded([&] { return Py_NewRef(dtype_object(array_of(self).dtype())); });
}

PyObject* get_device(PyObject* self, void* /*closure*/) {
  return guarded([&] { return PyUnicode_FromString(to_string(array_of(self).device()).c_str()); });
}

template <Array (*kView)(const Operand&)>
PyObject* get_view(PyObject* self, void* /*closure*/) {
  return recording([&] { return wrap(kView(array_of(self))); });
}

template <Array (*kPart)(const Operand&)>
int set_part(PyObject* self, PyObject* values, void* /*closure*/) {
  const auto body = [&] {
    if (kPart == &imag && !is_complex(array_of(self).dtype()))
      fail<TypeError>("a real array has no imaginary part to set");
    return PyObject_SetItem(own(get_view<kPart>(self, nullptr)).get(), Py_Ellipsis, values);
  };
  return guarded(body, -1);
}

constinit std::array<PyGetSetDef, 12> properties = {{
    {"shape", get_shape, nullptr, "The extent of each axis.", nullptr},
    {"ndim", get_ndim, nullptr, "The number of axes.", nullptr},
    {"size", get_size, nullptr, "The number of elements.", nullptr},
    {"itemsize", get_itemsize, nullptr, "The bytes of one element.", nullptr},
    {"nbytes", get_nbytes, nullptr, "The bytes of all elements, if they were stored.", nullptr},
    {"dtype", get_dtype, nullptr, "The type of the elements.", nullptr},
    {"device", get_device, nullptr, "Where it is computed: 'cpu' or 'cuda:N'.", nullptr},
    {"T", get_view<transpose>, nullptr, "A view with the axes in reverse order.", nullptr},
    {"mT", get_view<matrix_transpose>, nullptr, "A view with the last two axes swapped.", nullptr},
    {"real", get_view<real>, set_part<real>, "A view of the real part.", nullptr},
    {"imag", get_view<imag>, set_part<imag>, "A view of the imaginary part.", nullptr},
    {},
}};

constinit std::array<PyMethodDef, 3> methods = {{
    {"__complex__", complex_method, METH_NOARGS, "__complex__($self)\n--\n\nThe only element."},
    {"item", item_method, METH_NOARGS, "item($self)\n--\n\nThe only element, as a Python scalar."},
    {},
}};

}  // namespace

void add_array_type(PyObject* module) {
  static char documentation[] =  // NOLINT(*-avoid-c-arrays): the slot takes a char*.
      "A lazy n-dimensional array. Make one with brazen.asarray or a creation function.";
  std::vector<PyType_Slot> slots = {
      slot(Py_tp_doc, +documentation),
      slot(Py_tp_dealloc, deallocate),
      slot(Py_tp_getset, properties.data()),
      slot(Py_tp_methods, methods.data()),
  };
  add_operator_slots(slots);
  add_subscript_slots(slots);
  add_value_slots(slots);
  slots.push_back({});
  // The type stays mutable, so that methods can be added to it from C++ and from Python.
  PyType_Spec specification = {"brazen.Array", sizeof(ArrayObject), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                               slots.data()};
  array_type = reinterpret_cast<PyTypeObject*>(own(PyType_FromSpec(&specification)).release());
  check(PyModule_AddType(module, array_type));
}

}  // namespace brazen::python
