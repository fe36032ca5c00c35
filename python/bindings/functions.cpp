#include "python/bindings/functions.h"

#include <array>
#include <optional>
#include <utility>

#include "ops/devices.h"
#include "ops/recording.h"
#include "ops/writing.h"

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
  std::optional<std::size_t> out = signature.find("out");
  bool names_out = Signature(definition.name, definition.signature).find("out").has_value();
  std::optional<std::size_t> device = signature.find("device");
};

// CPython gives a method no closure, so each function needs an entry point of its own.
constexpr std::size_t kMaxFunctions = 768;
constinit std::array<const Function*, kMaxFunctions> functions{};
constinit std::size_t function_count = 0;

bool is_first_argument(const Array& result, const Arguments& arguments) {
  PyObject* first = arguments[0].object();
  return first != nullptr && is_array(first) && array_of(first).is_same(result);
}

// As for any assignment, the values are computed with AMP off.
[[gnu::noinline]] PyObject* record_into(PyObject* out, const Function& function,
                                        const Arguments& arguments) {
  Array result = [&] {
    const FlagScope scope;
    flags().amp_reg = 0;
    return function.definition.record(arguments);
  }();
  write_result(Recording(function.public_name, Site()), array_of(out), std::move(result));
  return Py_NewRef(out);
}

[[gnu::noinline]] Array record_on(DeviceId device, const Function& function,
                                  const Arguments& arguments) {
  const FlagScope scope;
  flags().use_cuda = device.is_cuda();
  if (device.is_cuda()) flags().device_id = device.index();
  const Array result = function.definition.record(arguments);
  const bool stays = is_first_argument(result, arguments) && result.device() == device;
  return stays ? result : placed_on(result, device);
}

PyObject* record_one(const Function& function, Arguments& arguments) {
  const Definition& definition = function.definition;
  if (function.out && !arguments[*function.out].is_absent()) [[unlikely]] {
    // A definition may read past the parameters that it names, and must find nothing there.
    const Argument out =
        function.names_out ? arguments[*function.out] : arguments.take(*function.out);
    if (!out.is_none()) return record_into(to_destination(out.object()), function, arguments);
  }
  if (!function.device) return wrap(definition.record(arguments), definition.makes_container);
  const Argument device = arguments.take(*function.device);
  Array result = device.is_none() ? definition.record(arguments)
                                  : record_on(to_device_id(device.object()), function, arguments);
  if (is_first_argument(result, arguments)) return Py_NewRef(arguments[0].object());
  return wrap(std::move(result), definition.makes_container);
}

[[gnu::noinline]] PyObject* call(PyObject* self, PyObject* const* values, Py_ssize_t count,
                                 PyObject* keyword_names, const Function& function) {
  return recording([&] {
    Arguments arguments(function.signature, function.is_method ? self : nullptr,
                        {values, static_cast<std::size_t>(count)}, keyword_names);
    const CallerScope caller(function.public_name);
    const Definition& definition = function.definition;
    if (definition.record) return record_one(function, arguments);
    if (definition.respond) return definition.respond(arguments);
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

// The text is never freed, since a Signature points into it.
std::string_view full_signature(const Definition& definition) {
  const std::string_view own = definition.signature;
  if (!definition.record || definition.makes_container || definition.makes_view ||
      definition.name.starts_with('_') || Signature(definition.name, own).find("out")) {
    return own;
  }
  return *new std::string(fmt::format("{}, {}out=None", own, own.contains('*') ? "" : "*, "));
}

PyMethodDef& make_entry(const Definition& definition, bool is_method) {
  const std::string_view signature = full_signature(definition);
  if (function_count == kMaxFunctions) fail<Error>("{} is past kMaxFunctions", definition.name);
  // The form from which inspect.signature reads the parameters.
  std::string help = fmt::format("{}({}{})\n--\n\n{}", definition.name, is_method ? "$" : "",
                                 signature, definition.documentation);
  auto* function = new Function{definition,
                                Signature(definition.name, signature),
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

DeviceId to_device_id(PyObject* name) {
  if (!PyUnicode_Check(name)) {
    fail<TypeError>("expected 'cpu', 'cuda' or 'cuda:N', got {}", type_name(name));
  }
  return DeviceId::parse(text_of(name));
}

Array placed_on(const Array& x, DeviceId device) {
  std::optional<Array> moved;
  without_interpreter_lock([&] { moved = to_device(Operand(x, Site()), device); },
                           /*may_be_brief=*/!device.is_cuda() && !x.device().is_cuda());
  return *moved;
}

PyObject* to_destination(PyObject* out) {
  if (PyTuple_Check(out) && PyTuple_GET_SIZE(out) == 1) out = PyTuple_GET_ITEM(out, 0);
  if (!is_array(out)) fail<TypeError>("out must be a brazen array, got {}", type_name(out));
  return out;
}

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
