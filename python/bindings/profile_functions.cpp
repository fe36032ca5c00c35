// bz.explain and bz.profile_scope. brazen's Python source gives them their public form.
#include <pybind11/pybind11.h>

#include <cerrno>
#include <string>
#include <vector>

#include "ops/profile.h"
#include "python/bindings/functions.h"
#include "python/bindings/sync.h"

namespace py = pybind11;

namespace brazen::python {
namespace {

py::tuple tuple_of(const std::vector<std::string>& texts) {
  py::list list;
  for (const std::string& text : texts) list.append(text);
  return list;
}

// The kernels, the refused merges, the text and what draws it, with fields in the order of their
// structs.
py::tuple explain_arrays(const py::args& arrays) {
  const PendingArrays pending = pending_among({PySequence_Fast_ITEMS(arrays.ptr()), arrays.size()});
  Explanation explanation;
  without_interpreter_lock([&] { explanation = pending.explain(); });
  py::list kernels;
  for (const KernelReport& kernel : explanation.kernels) {
    kernels.append(py::make_tuple(kernel.schedule, tuple_of(kernel.ops), tuple_of(kernel.lines),
                                  kernel.bytes_read, kernel.bytes_written, kernel.ir,
                                  kernel.source));
  }
  py::list merges;
  for (const RefusedMerge& merge : explanation.refused_merges) {
    merges.append(py::make_tuple(merge.op, merge.line, merge.reason));
  }
  const std::string text = to_string(explanation);
  return py::make_tuple(kernels, merges, text, std::move(explanation));
}

template <std::string (*kDraw)(const Explanation&)>
std::string drawn(const Explanation& explanation) {
  std::string text;
  without_interpreter_lock([&] { text = kDraw(explanation); });
  return text;
}

py::list rows_of(const Profile& profile) {
  py::list rows;
  for (const KernelProfile& kernel : profile.kernels) {
    py::dict row;
    row["name"] = kernel.name;
    row["lines"] = tuple_of(kernel.lines);
    row["count"] = kernel.count;
    row["total_ns"] = kernel.total.count();
    row["mean_ns"] = kernel.mean().count();
    row["min_ns"] = kernel.min.count();
    row["max_ns"] = kernel.max.count();
    row["read_bandwidth"] = kernel.read_bandwidth();
    row["write_bandwidth"] = kernel.write_bandwidth();
    row["bandwidth"] = kernel.bandwidth();
    row["ops"] = tuple_of(kernel.ops);
    row["launches"] = kernel.launches;
    row["bytes_read"] = kernel.bytes_read();
    row["bytes_written"] = kernel.bytes_written();
    row["schedule"] = kernel.schedule;
    row["device"] = to_string(kernel.device);
    rows.append(row);
  }
  return rows;
}

void write_trace(const Profile& profile, const py::bytes& path) try {
  const std::string file = path;
  if (file.contains('\0')) throw py::value_error("embedded null byte");  // as open() says
  without_interpreter_lock([&] { write_chrome_trace(profile, file); });
} catch (const std::filesystem::filesystem_error& error) {
  errno = error.code().value();
  PyErr_SetFromErrnoWithFilename(PyExc_OSError, error.path1().c_str());
  throw PythonError();
}

}  // namespace

void define_profile_functions(PyObject* module_object) {
  auto module = py::reinterpret_borrow<py::module_>(module_object);
  py::class_<Explanation>(module, "_Drawing", py::module_local())
      .def("dot", drawn<to_dot>)
      .def("svg", drawn<to_svg>)
      .def("html", drawn<to_html>);
  module.def("_explain", explain_arrays);

  py::class_<Profile>(module, "_Profile", py::module_local())
      .def("rows", rows_of)
      .def("table", [](const Profile& profile) { return to_string(profile); })
      .def("write_trace", write_trace);
  py::class_<ProfileScope>(module, "_ProfileScope", py::module_local())
      .def(py::init([](std::int64_t warmup, std::int64_t rerun, double time_limit) {
        return std::make_unique<ProfileScope>(
            ProfileOptions{warmup, rerun, std::chrono::duration<double>(time_limit)});
      }))
      .def("finish", &ProfileScope::finish);
}

}  // namespace brazen::python
