#include "python/bindings/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "ops/recording.h"

namespace brazen::python {
namespace {

// Jittor's and NumPy's spellings of the array API's keywords.
constexpr auto kAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"dim", "axis"},
    {"dims", "axis"},
    {"dims", "axes"},
    {"keepdim", "keepdims"},
    {"ddof", "correction"},
    {"newshape", "shape"},
    {"reps", "repetitions"},
    {"shifts", "shift"},
    {"diagonal", "k"},
    {"a_min", "min"},
    {"a_max", "max"},
    {"min_v", "min"},
    {"max_v", "max"},
    {"N", "n_rows"},
    {"M", "n_cols"},
});

std::size_t position_of(const Signature& signature, std::string_view keyword) {
  if (const auto position = signature.find(keyword)) return *position;
  for (const auto& [alias, meaning] : kAliases) {
    if (keyword != alias) continue;
    if (const auto position = signature.find(meaning)) return *position;
  }
  fail<TypeError>("{}: there is no parameter '{}'; the parameters are {}", signature.function_name,
                  keyword, fmt::join(signature.parameters, ", "));
}

Reference pack(std::span<PyObject* const> items) {
  Reference tuple = own(PyTuple_New(std::ssize(items)));
  Py_ssize_t position = 0;
  for (PyObject* object : items) PyTuple_SET_ITEM(tuple.get(), position++, Py_NewRef(object));
  return tuple;
}

}  // namespace

Signature::Signature(std::string_view function_name, std::string_view text)
    : function_name(function_name) {
  bool keywords_only = false;
  while (!text.empty()) {
    std::string_view parameter = text.substr(0, text.find(", "));
    text.remove_prefix(std::min(parameter.size() + 2, text.size()));
    if (parameter == "*") {
      keywords_only = true;
      continue;
    }
    if (parameter.starts_with('*')) {
      is_variadic = true;
      parameter.remove_prefix(1);
    }
    const std::size_t default_at = parameter.find('=');
    parameters.push_back(parameter.substr(0, default_at));
    if (default_at == std::string_view::npos && !is_variadic) ++required_count;
    if (!keywords_only) ++positional_count;
    keywords_only |= is_variadic;
  }
  if (parameters.size() > Arguments::kMaxParameters) {
    fail<Error>("{} has more than kMaxParameters parameters", function_name);
  }
}

std::optional<std::size_t> Signature::find(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter);
  if (found == parameters.end()) return std::nullopt;
  return found - parameters.begin();
}

std::string_view Argument::text(std::string_view if_none) const {
  if (is_none()) return if_none;
  if (!PyUnicode_Check(object_)) fail<TypeError>("expected a string, got {}", type_name(object_));
  return text_of(object_);
}

Array Argument::array() const {
  const HeldOperand held = operand();
  const Operand given = held;
  return given.is_scalar() ? Array(given.node()) : given.array();
}

bool Argument::flag(bool if_absent) const {
  if (is_absent()) return if_absent;
  const int truth = PyObject_IsTrue(object_);
  check(truth);
  return truth != 0;
}

Arguments::Arguments(const Signature& signature, PyObject* self,
                     std::span<PyObject* const> positional, PyObject* keyword_names) {
  PyObject* const* const keyword_values = positional.data() + positional.size();
  std::size_t count = 0;
  if (self != nullptr) objects_[count++] = self;
  if (count + positional.size() > signature.positional_count) [[unlikely]] {
    if (!signature.is_variadic) {
      fail<TypeError>("{}: takes at most {} positional arguments, got {}", signature.function_name,
                      signature.positional_count, count + positional.size());
    }
    const std::size_t last = signature.positional_count - 1;
    packed_ = pack(positional.subspan(last - count));
    objects_[last] = packed_.get();
    positional = positional.first(last - count);
  }
  for (PyObject* object : positional) objects_[count++] = object;
  if (keyword_names != nullptr) match_keywords(signature, keyword_names, keyword_values);
  for (; count < signature.required_count; ++count) {
    if (objects_[count] == nullptr) {
      fail<TypeError>("{}: '{}' is missing", signature.function_name, signature.parameters[count]);
    }
  }
}

void Arguments::match_keywords(const Signature& signature, PyObject* names,
                               PyObject* const* values) {
  for (Py_ssize_t keyword = 0; keyword < PyTuple_GET_SIZE(names); ++keyword) {
    const std::size_t position = position_of(signature, text_of(PyTuple_GET_ITEM(names, keyword)));
    if (std::exchange(objects_[position], values[keyword]) != nullptr) {
      fail<TypeError>("{}: '{}' is given twice", signature.function_name,
                      signature.parameters[position]);
    }
  }
}

}  // namespace brazen::python
