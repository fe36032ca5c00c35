#include "ops/creation.h"
#include "ops/devices.h"
#include "ops/recording.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

template <auto kCreate>
Array from_shape(const Arguments& given) {
  return kCreate(given[0].shape(), given[1].optional_dtype(), Site());
}

template <auto kCreate>
Array from_array(const Arguments& given) {
  return kCreate(given[0].operand(), given[1].optional_dtype());
}

Array record_full(const Arguments& given) {
  return full(given[0].shape(), given[1].operand(), given[2].optional_dtype());
}

Array record_full_like(const Arguments& given) {
  return full_like(given[0].operand(), given[1].operand(), given[2].optional_dtype());
}

Array record_arange(const Arguments& given) {
  const bool has_start = !given[1].is_none();
  return arange(has_start ? given[0].scalar() : 0, given[has_start ? 1 : 0].scalar(),
                given[2].is_none() ? 1 : given[2].scalar(), given[3].optional_dtype());
}

Array record_linspace(const Arguments& given) {
  return linspace(given[0].scalar().real(), given[1].scalar().real(),
                  given[2].is_absent() ? 50 : given[2].integer(), given[3].optional_dtype(),
                  given[4].flag(true));
}

Array record_eye(const Arguments& given) {
  return eye(given[0].integer(), given[1].optional_integer(),
             given[2].optional_integer().value_or(0), given[3].optional_dtype());
}

Array record_to_device(const Arguments& given) {
  PyObject* name = given[1].object();
  if (!PyUnicode_Check(name)) {
    fail<TypeError>("expected 'cpu', 'cuda' or 'cuda:N', got {}", type_name(name));
  }
  const DeviceId device = DeviceId::parse(text_of(name));
  const Array x = array_of(given[0].object());
  std::optional<Array> moved;
  without_interpreter_lock([&] { moved = to_device(Operand(x, Site()), device); });
  return *moved;
}

}  // namespace

void define_creation_functions(PyObject* module) {
  const std::initializer_list<Definition> definitions = {
      {"zeros", "shape, dtype=None", "An array of zeros.", from_shape<zeros>},
      {"ones", "shape, dtype=None", "An array of ones.", from_shape<ones>},
      {"empty", "shape, dtype=None", "An array whose values do not matter.", from_shape<empty>},
      {"full", "shape, fill_value, dtype=None", "An array filled with a value.", record_full},
      {"zeros_like", "x, dtype=None", "Zeros in the shape of x.", from_array<zeros_like>},
      {"ones_like", "x, dtype=None", "Ones in the shape of x.", from_array<ones_like>},
      {"empty_like", "x, dtype=None", "Any values, in the shape of x.", from_array<empty_like>},
      {"full_like", "x, fill_value, dtype=None", "A value, in the shape of x.", record_full_like},
      {"arange", "start, stop=None, step=1, dtype=None",
       "start, start + step, ... short of stop. A lone argument is the stop.", record_arange},
      {"linspace", "start, stop, num=50, *, dtype=None, endpoint=True",
       "num evenly spaced values from start to stop.", record_linspace},
      {"eye", "n_rows, n_cols=None, k=0, dtype=None",
       "A matrix with ones on diagonal k and zeros elsewhere.", record_eye},
  };
  for (Definition definition : definitions) {
    definition.makes_container = true;
    define(module, Placement::function, definition);
  }
  define(module, Placement::method,
         {"to_device", "x, device",
          "The values on 'cpu', 'cuda' or 'cuda:N'. Ops that read them run there too.",
          record_to_device, true});
}

}  // namespace brazen::python
