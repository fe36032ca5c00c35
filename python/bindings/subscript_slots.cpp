// x[...], x[...] = y and len(x).
#include <algorithm>

#include "ops/assignment.h"
#include "ops/elementwise.h"
#include "ops/recording.h"
#include "python/bindings/conversions.h"

namespace brazen::python {
namespace {

PyObject* get_item(PyObject* self, PyObject* key) {
  return recording([&] {
    const Array result = slice(array_of(self), to_index_list(key));
    // A 0-d brazen array may stand for NumPy's integer scalar, which gives a view. NumPy's does
    // not.
    const bool must_copy =
        result.is_view() && std::ranges::any_of(keys_in(key), [](PyObject* each) {
          return PySequence_Check(each) != 0 && !is_array(each);
        });
    return wrap(must_copy ? astype(result, result.dtype()) : result);
  });
}

int set_item(PyObject* self, PyObject* key, PyObject* values) {
  const auto body = [&] {
    if (values == nullptr) fail<TypeError>("elements cannot be deleted from an array");
    const SiteScope scope(caller_site());
    const Array& target = array_of(self);
    PyObject* const dtype = dtype_object(target.dtype());  // so that lists are rounded only once
    assign(target, to_index_list(key), to_operand(values, {&dtype, 1}).assigned());
    return 0;
  };
  return guarded(body, -1);
}

Py_ssize_t length(PyObject* self) {
  const auto body = [&] {
    if (array_of(self).ndim() == 0) {
      fail<TypeError>("a 0-d array has no length and cannot be iterated over");
    }
    return array_of(self).shape()[0];
  };
  return guarded(body, Py_ssize_t{-1});
}

// Other libraries, pandas among them, take what is a number and no sequence for a scalar.
PyObject* get_row(PyObject* self, Py_ssize_t position) {
  return guarded([&] {
    if (position < 0) fail<IndexError>("the index is out of range for axis 0");  // It has wrapped.
    return get_item(self, own(PyLong_FromSsize_t(position)).get());
  });
}

}  // namespace

void add_subscript_slots(std::vector<PyType_Slot>& slots) {
  slots.push_back(slot(Py_mp_subscript, get_item));
  slots.push_back(slot(Py_mp_ass_subscript, set_item));
  slots.push_back(slot(Py_mp_length, length));
  slots.push_back(slot(Py_sq_length, length));
  slots.push_back(slot(Py_sq_item, get_row));
}

}  // namespace brazen::python
