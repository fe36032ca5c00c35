#include <pybind11/pybind11.h>

#include "ops/gradients.h"
#include "ops/recording.h"
#include "ops/writing.h"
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

// The values, stored and with no history, and tied to a device only if `like` is.
Array record_settled(const Arguments& given) {
  const NodeRef like = given[1].array().share_node();
  const Array values =
      like->is_placed ? placed_on(given[0].array(), like->device) : given[0].array();
  without_interpreter_lock([&] { sync({&values, 1}, Wait::no); }, /*may_be_brief=*/true);
  NodeRef node = detached(values.share_node());
  node->is_placed = like->is_placed;
  return Array(std::move(node));
}

// Unlike update, this may change the dtype and the device. A view parts from its base.
void replace_values(py::handle object, py::handle values) {
  const Array& target = own_array("Module", object.ptr());
  NodeRef node = own_array("Module", values.ptr()).share_node();
  auto& owner = *reinterpret_cast<ArrayObject*>(object.ptr());
  owner.is_container = true;
  if (!target.is_view()) return rebind_base(target, std::move(node));
  const bool is_stopped = target.node_before_stop() || target.base().node_before_stop();
  owner.array = Array(std::move(node));
  if (is_stopped) stop_grad(owner.array);
}

}  // namespace

void define_gradient_functions(PyObject* module) {
  define(module, Placement::method,
         {"detach", "x", "A new array with the values of x and none of its history.",
          [](const Arguments& given) { return detach(given[0].operand()); }, true});
  define(module, Placement::function,
         {"_settled", "values, like", "What a brazen.nn.Module holds.", record_settled, true});
  static PyMethodDef update_entry = {
      "update", update_method, METH_O,
      "update($x, values, /)\n--\n\nGive x these values, in its own dtype and without their "
      "history, and return it."};
  add_method(update_entry);
  py::reinterpret_borrow<py::module_>(module)
      .def("_grad", record_grad)
      .def("_replace_values", replace_values)
      .def("_stop_grad", [](py::handle x) { stop_grad(own_array("stop_grad", x.ptr())); })
      .def("_start_grad", [](py::handle x) { start_grad(own_array("start_grad", x.ptr())); });
}

}  // namespace brazen::python
