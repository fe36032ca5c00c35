// bz.sync and x.sync, which must add next to nothing to the evaluation of a small graph.
#include "python/bindings/sync.h"

#include "ops/host.h"
#include "ops/recording.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

Wait wait_keyword(PyObject* const* values, PyObject* names) {
  if (names == nullptr) return Wait::yes;
  for (Py_ssize_t position = 0; position < PyTuple_GET_SIZE(names); ++position) {
    const std::string_view keyword = text_of(PyTuple_GET_ITEM(names, position));
    if (keyword != "wait") fail<TypeError>("sync: the only keyword is 'wait', got '{}'", keyword);
  }
  return PyTuple_GET_SIZE(names) == 0 || Argument(values[0], {}).flag() ? Wait::yes : Wait::no;
}

void sync_released(const PendingArrays& pending, Wait wait) {
  if (!pending.empty())
    without_interpreter_lock([&] { pending.sync(wait); }, /*may_be_brief=*/true);
}

void add_array(PendingArrays& pending, PyObject* object) {
  if (!is_array(object)) fail<TypeError>("expected brazen arrays, got {}", type_name(object));
  pending.add(array_of(object));
}

PyObject* sync_function(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                        PyObject* keyword_names) {
  return guarded([&] {
    const Wait wait = wait_keyword(values + count, keyword_names);
    sync_released(pending_among({values, static_cast<std::size_t>(count)}), wait);
    return Py_NewRef(Py_None);
  });
}

PyObject* sync_method(PyObject* self, PyObject* const* values, Py_ssize_t count,
                      PyObject* keyword_names) {
  return guarded([&] {
    if (count != 0) fail<TypeError>("sync: the method takes no arrays; use brazen.sync(x, y)");
    const Wait wait = wait_keyword(values, keyword_names);
    sync_released(pending_among({&self, 1}), wait);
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

BufferRef fetch_released(const Array& array) {
  const Node& node = *array.node();
  if (node.is_stored() && !node.value->device().is_cuda()) return host_values(array);
  BufferRef values;
  without_interpreter_lock([&] { values = host_values(array); },
                           /*may_be_brief=*/!node.device.is_cuda() && !node.is_stored());
  return values;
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
