#include "python/bindings/functions.h"

#include <array>
#include <utility>

#include "ops/recording.h"

namespace brazen::python {
namespace {

struct Function {
  Definition definition;
  Signature signature;
  std::string name;
  std::string help;
  PyMethodDef entry;
  bool is_method;
  // That of the Python function that wraps it, for one whose own starts with an underscore.
  std::string_view public_name = definition.name.substr(definition.name.starts_with('_') ? 1 : 0);
};

// CPython gives a method no closure, so each function needs an entry point of its own.
constexpr std::size_t kMaxFunctions = 768;
constinit std::array<const Function*, kMaxFunctions> functions{};
constinit std::size_t function_count = 0;

[[gnu::noinline]] PyObject* call(PyObject* self, PyObject* const* values, Py_ssize_t count,
                                 PyObject* keyword_names, const Function& function) {
  return recording([&] {
    const Arguments arguments(function.signature, function.is_method ? self : nullptr,
                              {values, static_cast<std::size_t>(count)}, keyword_names);
    const CallerScope caller(function.public_name);
    const Definition& definition = function.definition;
    if (definition.record) return wrap(definition.record(arguments), definition.makes_container);
    return to_tuple(definition.record_several(arguments)).release();
  });
}

template <std::size_t kNumber>
PyObject* entry_point(PyObject* self, PyObject* const* values, Py_ssize_t count,
                      PyObject* keyword_names) {
  return call(self, values, count, keyword_names, *functions[kNumber]);
}

template <std::size_t... kNumbers>
constexpr auto entry_points(std::index_sequence<kNumbers...> /*numbers*/) {
  return std::array<FastFunction, kMaxFunctions>{entry_point<kNumbers>...};
}
constexpr auto kEntryPoints = entry_points(std::make_index_sequence<kMaxFunctions>());

PyMethodDef& make_entry(const Definition& definition, bool is_method) {
  if (function_count == kMaxFunctions) fail<Error>("{} is past kMaxFunctions", definition.name);
  // The form from which inspect.signature reads the parameters.
  std::string help = fmt::format("{}({}{})\n--\n\n{}", definition.name, is_method ? "$" : "",
                                 definition.signature, definition.documentation);
  auto* function = new Function{definition,
                                Signature(definition.name, definition.signature),
                                std::string(definition.name),
                                std::move(help),
                                {},
                                is_method};
  function->entry =
      fast_entry(function->name.c_str(), kEntryPoints[function_count], function->help.c_str());
  functions[function_count++] = function;
  return function->entry;
}

}  // namespace

void add_function(PyObject* module, PyMethodDef& entry) {
  const Reference module_name = own(PyModule_GetNameObject(module));
  const Reference function = own(PyCFunction_NewEx(&entry, module, module_name.get()));
  check(PyModule_AddObjectRef(module, entry.ml_name, function.get()));
  if (entry.ml_name[0] == '_') return;
  const Reference exported = own(PyObject_GetAttrString(module, "__all__"));
  check(PyList_Append(exported.get(), own(PyUnicode_FromString(entry.ml_name)).get()));
}

void add_method(PyMethodDef& entry) {
  const Reference method = own(PyDescr_NewMethod(array_type, &entry));
  check(
      PyObject_SetAttrString(reinterpret_cast<PyObject*>(array_type), entry.ml_name, method.get()));
}

void define(PyObject* module, Placement placement, const Definition& definition) {
  if (placement != Placement::method) add_function(module, make_entry(definition, false));
  if (placement != Placement::function) add_method(make_entry(definition, true));
}

}  // namespace brazen::python
