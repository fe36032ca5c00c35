#include "ops/creation.h"
#include "ops/devices.h"
#include "ops/grids.h"
#include "ops/recording.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

template <auto kCreate>
Array from_shape(const Arguments& given) {
  return kCreate(given[0].shape(), given[1].optional_dtype(), Site());
}

// What a `_like` function takes after: the array, or one of its dtype in the shape that is named.
Array model(const Argument& x, const Argument& shape) {
  const HeldOperand held = x.operand();
  const Operand own = held;
  return shape.is_none() ? Array(own.node()) : zeros(shape.shape(), own.dtype(), Site());
}

template <auto kCreate>
Array from_array(const Arguments& given) {
  return kCreate({model(given[0], given[2]), Site()}, given[1].optional_dtype());
}

Array record_full(const Arguments& given) {
  return full(given[0].shape(), given[1].operand(), given[2].optional_dtype());
}

Array record_full_like(const Arguments& given) {
  return full_like({model(given[0], given[3]), Site()}, given[1].operand(),
                   given[2].optional_dtype());
}

Array record_arange(const Arguments& given) {
  const bool has_start = !given[1].is_none();
  return arange(has_start ? given[0].scalar() : 0, given[has_start ? 1 : 0].scalar(),
                given[2].is_none() ? 1 : given[2].scalar(), given[3].optional_dtype());
}

std::int64_t point_count(const Argument& num) { return num.is_absent() ? 50 : num.integer(); }

Array record_linspace(const Arguments& given) {
  return linspace(given[0].operand(), given[1].operand(), point_count(given[2]),
                  given[4].optional_dtype(), given[3].flag(true));
}

Array record_logspace(const Arguments& given) {
  return logspace(given[0].operand(), given[1].operand(), point_count(given[2]),
                  given[4].is_absent() ? 10 : given[4].scalar().real(), given[5].optional_dtype(),
                  given[3].flag(true));
}

Array record_geomspace(const Arguments& given) {
  return geomspace(given[0].scalar().real(), given[1].scalar().real(), point_count(given[2]),
                   given[4].optional_dtype(), given[3].flag(true));
}

Array record_identity(const Arguments& given) {
  return eye(given[0].integer(), {}, 0, given[1].optional_dtype());
}

Array record_eye(const Arguments& given) {
  return eye(given[0].integer(), given[1].optional_integer(),
             given[2].optional_integer().value_or(0), given[3].optional_dtype());
}

PyObject* respond_to_to_device(const Arguments& given) {
  if (!given[2].is_none()) fail<ValueError>("stream must be None: brazen orders its own copies");
  return wrap(placed_on(array_of(given[0].object()), to_device_id(given[1].object())),
              /*is_container=*/true);
}

}  // namespace

void define_creation_functions(PyObject* module) {
  // NumPy's `order` changes no value, and arrays here are always row-major.
  constexpr std::string_view kFromShape = "shape, dtype=None, order='C', *, device=None";
  const std::initializer_list<Definition> definitions = {
      {"zeros", kFromShape, "An array of zeros.", from_shape<zeros>},
      {"ones", kFromShape, "An array of ones.", from_shape<ones>},
      {"empty", kFromShape, "An array whose values do not matter.", from_shape<empty>},
      {"full", "shape, fill_value, dtype=None, *, device=None", "An array filled with a value.",
       record_full},
      {"zeros_like", "x, dtype=None, *, shape=None, device=None", "Zeros in the shape of x.",
       from_array<zeros_like>},
      {"ones_like", "x, dtype=None, *, shape=None, device=None", "Ones in the shape of x.",
       from_array<ones_like>},
      {"empty_like", "x, dtype=None, *, shape=None, device=None", "Any values, in the shape of x.",
       from_array<empty_like>},
      {"full_like", "x, fill_value, dtype=None, *, shape=None, device=None",
       "A value, in the shape of x.", record_full_like},
      {"arange", "start, stop=None, step=1, dtype=None, *, device=None",
       "start, start + step, ... short of stop. A lone argument is the stop.", record_arange},
      {"_linspace", "start, stop, num, endpoint, dtype, device", "brazen.linspace.",
       record_linspace},
      {"logspace", "start, stop, num=50, endpoint=True, base=10.0, dtype=None, *, device=None",
       "base to the powers that linspace gives.", record_logspace},
      {"geomspace", "start, stop, num=50, endpoint=True, dtype=None, *, device=None",
       "num values from start to stop, each the same multiple of the one before.",
       record_geomspace},
      {"identity", "n, dtype=None, *, device=None", "The n by n identity matrix.", record_identity},
      {"eye", "n_rows, n_cols=None, k=0, dtype=None, *, device=None",
       "A matrix with ones on diagonal k and zeros elsewhere.", record_eye},
  };
  for (Definition definition : definitions) {
    definition.makes_container = true;
    define(module, Placement::function, definition);
  }
  define(module, Placement::method,
         {.name = "to_device",
          .signature = "x, device, *, stream=None",
          .documentation =
              "The values on 'cpu', 'cuda' or 'cuda:N'. Ops that read them run there too.",
          .respond = respond_to_to_device});
  define(module, Placement::function,
         {.name = "_gpu_count",
          .signature = "",
          .documentation = "How many GPUs the driver lists.",
          .respond = [](const Arguments& /*given*/) { return PyLong_FromLong(gpu_count()); }});
}

}  // namespace brazen::python
