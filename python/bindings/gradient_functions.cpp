#include <pybind11/pybind11.h>

#include "ops/gradients.h"
#include "ops/recording.h"
#include "python/bindings/functions.h"

namespace py = pybind11;

namespace brazen::python {
namespace {

py::list record_grad(py::handle y, const py::list& objects) {
  const SiteScope scope(caller_site());
  std::vector<Array> targets;
  for (const py::handle object : objects) targets.push_back(own_array("grad", object.ptr()));
  py::list gradients;
  for (const Array& gradient : grad(own_array("grad", y.ptr()), targets)) {
    gradients.append(py::reinterpret_steal<py::object>(wrap(gradient, /*is_container=*/true)));
  }
  return gradients;
}

// With no Python wrapper, whose parameter would give a temporary a name.
PyObject* update_method(PyObject* self, PyObject* values) {
  return recording([&] {
    update(array_of(self), to_operand(values, {&self, 1}).assigned());
    return Py_NewRef(self);
  });
}

}  // namespace

void define_gradient_functions(PyObject* module) {
  define(module, Placement::method,
         {"detach", "x", "A new array with the values of x and none of its history.",
          [](const Arguments& given) { return detach(given[0].operand()); }, true});
  static PyMethodDef update_entry = {
      "update", update_method, METH_O,
      "update($x, values, /)\n--\n\nGive x these values, in its own dtype and without their "
      "history, and return it."};
  add_method(update_entry);
  py::reinterpret_borrow<py::module_>(module)
      .def("_grad", record_grad)
      .def("_stop_grad", [](py::handle x) { stop_grad(own_array("stop_grad", x.ptr())); })
      .def("_start_grad", [](py::handle x) { start_grad(own_array("start_grad", x.ptr())); });
}

}  // namespace brazen::python
