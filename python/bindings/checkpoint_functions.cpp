// What checkpoints and data loaders need. The package gives it its public form.
#include <pybind11/pybind11.h>

#include <cerrno>
#include <filesystem>
#include <string>

#include "kernels/cpu/one_thread.h"
#include "ops/checkpoint/sources.h"
#include "ops/random.h"
#include "python/bindings/functions.h"

namespace py = pybind11;

namespace brazen::python {
namespace {

// Lets other threads run, and raises the subclass of OSError that goes with the system's error.
template <class Body>
void with_files(const Body& body) try {
  without_interpreter_lock(body);
} catch (const std::filesystem::filesystem_error& error) {
  const Reference name = own(PyUnicode_DecodeFSDefault(error.path1().c_str()));
  errno = error.code().value();
  PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, name.get());
  throw PythonError();
}

void save_file(const py::dict& arrays, const std::string& structure, const std::string& path) {
  checkpoints::Contents contents{.structure = structure};
  for (const auto& [name, array] : arrays) {
    // A view or a selection may have to record its node, which needs the interpreter's lock.
    contents.arrays.emplace(text_of(name.ptr()), own_array("save", array.ptr()))
        .first->second.node();
  }
  with_files([&] { checkpoints::write_safetensors(contents, path); });
}

py::tuple load_file(const std::string& path) {
  checkpoints::Contents contents;
  with_files([&] { contents = checkpoints::read_source(path); });
  py::dict arrays;
  for (const auto& [name, array] : contents.arrays)
    arrays[py::str(name)] = py::reinterpret_steal<py::object>(wrap(array, /*is_container=*/true));
  return py::make_tuple(arrays, contents.structure);
}

void replace_file(const py::buffer& contents, const std::string& path) {
  const py::buffer_info bytes = contents.request();
  with_files([&] {
    checkpoints::Replacement file(path);
    file.write({static_cast<const std::byte*>(bytes.ptr), static_cast<std::size_t>(bytes.size)});
    file.commit();
  });
}

}  // namespace

void define_checkpoint_functions(PyObject* module) {
  py::reinterpret_borrow<py::module_>(module)
      .def("_save", save_file)
      .def("_load", load_file)
      .def("_replace_file", replace_file)
      .def("_use_one_thread", [] { cpu::keeps_to_one_thread = true; })
      .def("_get_rng_state",
           [] { return py::reinterpret_steal<py::object>(wrap(get_rng_state(), true)); })
      .def("_set_rng_state",
           [](py::handle state) { set_rng_state(own_array("set_rng_state", state.ptr())); });
}

}  // namespace brazen::python
