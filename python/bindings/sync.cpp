// bz.sync and x.sync, which must add next to nothing to the evaluation of a small graph.
#include "python/bindings/sync.h"

#include "ops/recording.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

// Work on the CPU is finished when its launch returns, so `wait` changes nothing.
void check_keywords(PyObject* names) {
  if (names == nullptr) return;
  for (Py_ssize_t position = 0; position < PyTuple_GET_SIZE(names); ++position) {
    const std::string_view keyword = text_of(PyTuple_GET_ITEM(names, position));
    if (keyword != "wait") fail<TypeError>("sync: the only keyword is 'wait', got '{}'", keyword);
  }
}

void add_array(PendingArrays& pending, PyObject* object) {
  if (!is_array(object)) fail<TypeError>("expected brazen arrays, got {}", type_name(object));
  pending.add(array_of(object));
}

PyObject* sync_function(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                        PyObject* keyword_names) {
  return guarded([&] {
    check_keywords(keyword_names);
    sync_released(pending_among({values, static_cast<std::size_t>(count)}));
    return Py_NewRef(Py_None);
  });
}

PyObject* sync_method(PyObject* self, PyObject* const* /*values*/, Py_ssize_t count,
                      PyObject* keyword_names) {
  return guarded([&] {
    if (count != 0) fail<TypeError>("sync: the method takes no arrays; use brazen.sync(x, y)");
    check_keywords(keyword_names);
    sync_released(array_of(self));
    return Py_NewRef(self);
  });
}

}  // namespace

PendingArrays pending_among(std::span<PyObject* const> objects) {
  PendingArrays pending;
  for (PyObject* object : objects) {
    if (!PyList_Check(object) && !PyTuple_Check(object)) {
      add_array(pending, object);
      continue;
    }
    for (Py_ssize_t position = 0; position < PySequence_Fast_GET_SIZE(object); ++position) {
      add_array(pending, PySequence_Fast_GET_ITEM(object, position));
    }
  }
  return pending;
}

void sync_released(const PendingArrays& pending) {
  if (!pending.empty()) without_interpreter_lock([&] { pending.sync(); });
}

void sync_released(const Array& array) {
  PendingArrays pending;
  pending.add(array);
  sync_released(pending);
}

void define_sync_functions(PyObject* module) {
  static PyMethodDef function = fast_entry(
      "sync", sync_function,
      "sync(*arrays, wait=True)\n--\n\nCompute and store the arrays together, sharing kernels.");
  static PyMethodDef method = fast_entry(
      "sync", sync_method, "sync($x, *, wait=True)\n--\n\nCompute and store x, and return it.");
  add_function(module, function);
  add_method(method);
}

}  // namespace brazen::python
