// What brazen.Function needs: a gradient rule that is a Python callable.
#include <pybind11/pybind11.h>

#include <memory>
#include <utility>
#include <vector>

#include "ops/custom.h"
#include "ops/recording.h"
#include "python/bindings/functions.h"
#include "python/bindings/owners.h"

namespace py = pybind11;

namespace brazen::python {
namespace {

py::list list_of(std::span<const Array> arrays) {
  py::list list;
  for (const Array& array : arrays) {
    list.append(py::reinterpret_steal<py::object>(wrap(array, /*is_container=*/true)));
  }
  return list;
}

py::list record_with_gradient(const py::list& outputs, const py::list& inputs,
                              const py::list& saved, const py::function& function) {
  const SiteScope scope(caller_site());
  const std::shared_ptr<PyObject> callable = keep_object(function.ptr());
  const auto rule = [callable](std::span<const Array> gradients, std::span<const Array> kept) {
    std::vector<std::optional<Array>> parts;
    const py::list given = py::handle(callable.get())(list_of(gradients), list_of(kept));
    for (const py::handle part : given) {
      parts.push_back(part.is_none() ? std::nullopt : std::optional(own_array("grad", part.ptr())));
    }
    return parts;
  };
  return list_of(with_gradient(to_arrays(outputs.ptr()), to_arrays(inputs.ptr()),
                               to_arrays(saved.ptr()), rule));
}

}  // namespace

void define_custom_gradients(PyObject* module) {
  py::reinterpret_borrow<py::module_>(module)
      .def("_with_gradient", record_with_gradient)
      .def("_version", [](py::handle x) { return own_array("Function", x.ptr()).node()->birth; });
}

}  // namespace brazen::python
