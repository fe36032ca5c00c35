#include <array>
#include <string>
#include <utility>
#include <vector>

#include "ops/meta.h"
#include "ops/recording.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

constexpr auto kCombines = std::to_array<std::pair<std::string_view, Combine>>({
    {"add", Combine::add},
    {"sum", Combine::add},
    {"multiply", Combine::multiply},
    {"mul", Combine::multiply},
    {"prod", Combine::multiply},
    {"product", Combine::multiply},
    {"maximum", Combine::maximum},
    {"max", Combine::maximum},
    {"minimum", Combine::minimum},
    {"min", Combine::minimum},
});

Combine to_combine(PyObject* object) {
  constexpr std::string_view kChoices = "'add', 'multiply', 'maximum' or 'minimum'";
  if (!PyUnicode_Check(object))
    fail<TypeError>("op must be {}, got {}", kChoices, type_name(object));
  for (const auto& [name, combine] : kCombines) {
    if (name == text_of(object)) return combine;
  }
  fail<ValueError>("op must be {}, got '{}'", kChoices, text_of(object));
}

// A string or an array could be iterated too, but would mean something else.
void check_list(PyObject* object, std::string_view parameter) {
  if (!PyList_Check(object) && !PyTuple_Check(object)) {
    fail<TypeError>("{} must be a list, got {}", parameter, type_name(object));
  }
}

std::vector<std::string> to_texts(PyObject* object, std::string_view parameter) {
  check_list(object, parameter);
  const Reference tuple = own(PySequence_Tuple(object));
  std::vector<std::string> texts;
  PyObject* const items = tuple.get();
  for (PyObject* item : keys_in(items)) {
    if (!PyUnicode_Check(item)) {
      fail<TypeError>("{} must hold strings such as 'i0+1', got {}", parameter, type_name(item));
    }
    texts.emplace_back(text_of(item));
  }
  return texts;
}

Reindexing to_reindexing(const Arguments& given) {
  check_list(given[4].object(), "extras");
  return {to_texts(given[2].object(), "indexes"),
          to_texts(given[3].object(), "overflow_conditions"), to_arrays(given[4].object())};
}

Array record_reindex(const Arguments& given) {
  return reindex(given[0].operand(), given[1].shape(), to_reindexing(given), given[5].scalar());
}

Array record_reindex_reduce(const Arguments& given) {
  return reindex_reduce(given[0].operand(), to_combine(given[5].object()), given[1].shape(),
                        to_reindexing(given));
}

Array record_index(const Arguments& given) {
  const DType dtype = given[2].optional_dtype().value_or(DType::int64);
  return is_array(given[0].object()) ? index_like(given[0].operand(), given[1].integer(), dtype)
                                     : index(given[0].shape(), given[1].integer(), dtype, Site());
}

Array record_broadcast(const Arguments& given) {
  return broadcast(given[0].operand(), given[1].shape(), Axes(given[2].shape()));
}

Array record_fuse_transpose(const Arguments& given) {
  const Axes order = given[1].axes();
  return fuse_transpose(given[0].operand(), order.count() == 0 ? Axes() : order);
}

}  // namespace

void define_meta_functions(PyObject* module) {
  const std::initializer_list<Definition> functions = {
      {"_reindex", "x, shape, indexes, overflow_conditions, extras, overflow_value",
       "brazen.reindex.", record_reindex},
      {"_reindex_reduce", "y, shape, indexes, overflow_conditions, extras, op",
       "brazen.reindex_reduce.", record_reindex_reduce},
      {"_index", "shape, axis, dtype", "brazen.index, along one axis.", record_index},
      {"_broadcast", "x, shape, axes", "brazen.broadcast.", record_broadcast},
  };
  for (const Definition& definition : functions) define(module, Placement::function, definition);
  define(module, Placement::both,
         {"fuse_transpose", "x, *axes",
          "A new array with the axes in the order given, or reversed.", record_fuse_transpose});
}

}  // namespace brazen::python
