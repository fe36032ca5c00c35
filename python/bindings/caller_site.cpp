// Turning an instruction into a line means decoding the code object's whole line table, so the
// answers are cached. The interpreter lock guards the cache.
#include "python/bindings/caller_site.h"

#include <array>
#include <cstdint>
#include <string>
#include <unordered_set>
#include <utility>

#include "python/bindings/cpython.h"

namespace brazen::python {
namespace {

struct Entry {
  PyCodeObject* code = nullptr;  // owned, so that no other code object can take its address
  int instruction = 0;
  Site site;  // with no file for the package's own code
};

constinit std::array<Entry, 4096> cache;

const char* intern_file_name(PyObject* file_name) {
  static auto& names = *new std::unordered_set<std::string>;  // nodes may outlive static objects
  const Reference bytes = own(PyUnicode_AsEncodedString(file_name, "utf-8", "backslashreplace"));
  return names.emplace(PyBytes_AS_STRING(bytes.get())).first->c_str();
}

bool is_in_package(PyFrameObject* frame) {
  const Reference globals = own(PyFrame_GetGlobals(frame));
  PyObject* module_name = PyDict_GetItemString(globals.get(), "__name__");
  return module_name != nullptr && PyUnicode_Check(module_name) &&
         text_of(module_name).starts_with("brazen.");
}

[[gnu::noinline]] Site remember(Entry& entry, PyFrameObject* frame, PyCodeObject* code,
                                int instruction) {
  Site site;
  if (!is_in_package(frame)) {
    const int line = PyFrame_GetLineNumber(frame);
    site = {intern_file_name(code->co_filename), static_cast<std::uint32_t>(line < 0 ? 0 : line)};
  }
  Py_INCREF(code);
  const Entry evicted = std::exchange(entry, {code, instruction, site});
  Py_XDECREF(evicted.code);
  return site;
}

Site site_of(PyFrameObject* frame) {
  PyCodeObject* code = PyFrame_GetCode(frame);
  Py_DECREF(code);  // the frame keeps it alive
  const int instruction = PyFrame_GetLasti(frame);
  const std::uintptr_t code_hash =
      (reinterpret_cast<std::uintptr_t>(code) * 0x9E3779B97F4A7C15) >> 40;
  Entry& entry = cache[(code_hash + instruction / 2) % cache.size()];
  if (entry.code == code && entry.instruction == instruction) return entry.site;
  return remember(entry, frame, code, instruction);
}

}  // namespace

Site caller_site() {
  Reference outer;
  for (PyFrameObject* frame = PyEval_GetFrame(); frame != nullptr;) {
    const Site site = site_of(frame);
    if (site.file != nullptr) return site;
    frame = PyFrame_GetBack(frame);
    outer.reset(reinterpret_cast<PyObject*>(frame));
  }
  return {};
}

}  // namespace brazen::python
