// x[...] and len(x).
#include <array>
#include <span>

#include "ops/indexing.h"
#include "ops/recording.h"
#include "python/bindings/conversions.h"

namespace brazen::python {
namespace {

// Each axis can be dropped by an integer and each added by None, and there is one ellipsis.
constexpr Py_ssize_t kMaxIndices = 2 * kMaxRank + 1;

[[noreturn]] void refuse_mask() {
  fail<NotImplementedError>("indexing: boolean masks are not supported yet; use brazen.where");
}

// A list, a tuple or an array that is not brazen's.
bool is_sequence(PyObject* key) { return PySequence_Check(key) != 0 && !PyUnicode_Check(key); }

Index to_index(PyObject* key) {
  if (PySlice_Check(key)) {
    // Absent bounds come back as the ends of the integer range, which mean the same.
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    check(PySlice_Unpack(key, &start, &stop, &step));
    return Slice{start, stop, step};
  }
  if (key == Py_None) return NewAxis{};
  if (key == Py_Ellipsis) return Ellipsis{};
  if (PyBool_Check(key)) refuse_mask();
  if (is_array(key) ? array_of(key).ndim() > 0 : is_sequence(key) && has_length(key)) {
    fail<NotImplementedError>(
        "indexing: an index array beside other indices is not supported yet; use "
        "brazen.take(x, indices, axis=...)");
  }
  if (PyIndex_Check(key) == 0) {
    fail<IndexError>("indexing: use integers, slices, None, ... or an integer array, not {}",
                     type_name(key));
  }
  const Py_ssize_t position = PyNumber_AsSsize_t(key, PyExc_IndexError);
  if (position == -1 && PyErr_Occurred() != nullptr) throw PythonError();
  return position;
}

Array gather(const Array& x, const Array& indices) {
  if (indices.dtype() == DType::boolean) refuse_mask();
  if (is_float(indices.dtype())) {
    fail<IndexError>("indexing: an index array must have an integer dtype, got {}",
                     name(indices.dtype()));
  }
  const Array taken = take(x, indices, 0);
  // A 0-d index stands for NumPy's integer scalar, such as an argmax, which gives a view.
  const bool is_view = indices.ndim() == 0 && taken.ndim() > 0;
  return is_view ? Array::view_of(x, taken.share_node()) : taken;
}

Array select(const Array& x, PyObject* key) {
  if (!PyTuple_Check(key)) {
    if (is_array(key) || is_sequence(key)) return gather(x, to_indices(key));
    return slice(x, {to_index(key)});
  }
  const Py_ssize_t count = PyTuple_GET_SIZE(key);
  if (count > kMaxIndices) {
    fail<IndexError>("indexing: {} indices are too many for shape {}", count, to_string(x.shape()));
  }
  std::array<Index, kMaxIndices> indices;
  for (Py_ssize_t position = 0; position < count; ++position) {
    indices[position] = to_index(PyTuple_GET_ITEM(key, position));
  }
  return slice(x, std::span(indices).first(count));
}

PyObject* get_item(PyObject* self, PyObject* key) {
  return recording([&] { return wrap(select(array_of(self), key)); });
}

int set_item(PyObject* /*self*/, PyObject* /*key*/, PyObject* value) {
  if (value == nullptr) {
    PyErr_SetString(PyExc_TypeError, "elements cannot be deleted from an array");
  } else {
    PyErr_SetString(PyExc_NotImplementedError,
                    "assigning to elements is not supported yet; build a new array with "
                    "brazen.where, brazen.concat or brazen.pad");
  }
  return -1;
}

Py_ssize_t length(PyObject* self) {
  if (array_of(self).ndim() > 0) return array_of(self).shape()[0];
  PyErr_SetString(PyExc_TypeError, "a 0-d array has no length and cannot be iterated over");
  return -1;
}

}  // namespace

void add_subscript_slots(std::vector<PyType_Slot>& slots) {
  slots.push_back(slot(Py_mp_subscript, get_item));
  slots.push_back(slot(Py_mp_ass_subscript, set_item));
  slots.push_back(slot(Py_mp_length, length));
}

}  // namespace brazen::python
