#include <pybind11/pybind11.h>

#include "ops/assignment.h"
#include "ops/cumulative.h"
#include "ops/joining.h"
#include "ops/recording.h"
#include "python/bindings/functions.h"

namespace py = pybind11;

namespace brazen::python {
namespace {

Array record_take(const Arguments& given) {
  return take(given[0].operand(), to_indices(given[1].object()), given[2].optional_integer());
}

Array record_take_along_axis(const Arguments& given) {
  return take_along_axis(given[0].operand(), to_indices(given[1].object()),
                         given[2].is_absent() ? -1 : given[2].integer());
}

Array record_gather(const Arguments& given) {
  return gather(given[0].operand(), given[1].integer(), to_indices(given[2].object()));
}

template <auto kScatter>
Array record_scatter(const Arguments& given) {
  return kScatter(given[0].operand(), given[1].integer(), to_indices(given[2].object()),
                  given[3].operand());
}

Array record_roll(const Arguments& given) {
  const Shape shifts = given[1].shape();
  const Shape axes = given[2].is_none() ? Shape{0} : given[2].shape();
  const int count = shifts.rank() == 1 ? axes.rank() : shifts.rank();
  if (axes.rank() != count && axes.rank() != 1) {
    fail<ValueError>("shifts {} and axes {} must have the same length", to_string(shifts),
                     to_string(axes));
  }
  const HeldOperand x = given[0].operand();
  const Recording recording("roll", Site());
  Array rolled(Operand(x).node());
  for (int each = 0; each < count; ++each) {
    const std::int64_t axis = axes[axes.rank() == 1 ? 0 : each];
    rolled = roll(rolled, shifts[shifts.rank() == 1 ? 0 : each],
                  given[2].is_none() ? std::nullopt : std::optional(axis));
  }
  return recording.finish(std::move(rolled));
}

template <auto kScan>
Array record_scan(const Arguments& given) {
  return kScan(given[0].operand(), given[1].optional_integer(), given[2].optional_dtype(),
               given[3].flag());
}

// The array API has no default axis but for one.
template <auto kScan>
Array record_standard_scan(const Arguments& given) {
  if (given[1].is_none() && Operand(given[0].operand()).ndim() > 1) {
    fail<ValueError>("needs an axis, unless the array has only one");
  }
  return record_scan<kScan>(given);
}

py::tuple record_nonzero(py::handle x) {
  const SiteScope scope(caller_site());
  py::list coordinates;
  for (const Array& along : nonzero(to_operand(x.ptr()))) {
    coordinates.append(py::reinterpret_steal<py::object>(wrap(along)));
  }
  return coordinates;
}

// These two have no Python wrapper, whose parameter would give a temporary a name.
PyObject* add_at_function(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                          PyObject* keyword_names) {
  return recording([&] {
    static const Signature kSignature("add_at", "x, indices, values");
    const Arguments given(kSignature, nullptr, {values, values + count}, keyword_names);
    add_at(own_array("add_at", given[0].object()), to_index_list(given[1].object()),
           given[2].operand().assigned());
    return Py_NewRef(Py_None);
  });
}

PyObject* put_along_axis_function(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                                  PyObject* keyword_names) {
  return recording([&] {
    static const Signature kSignature("put_along_axis", "x, indices, values, axis");
    const Arguments given(kSignature, nullptr, {values, values + count}, keyword_names);
    put_along_axis(own_array("put_along_axis", given[0].object()), to_indices(given[1].object()),
                   given[2].operand().assigned(), given[3].integer());
    return Py_NewRef(Py_None);
  });
}

}  // namespace

void define_indexing_functions(PyObject* module) {
  const std::initializer_list<Definition> both = {
      {"take", "x, indices, axis=None",
       "The elements at integer indices, along the axis or in row-major order.", record_take},
      {"gather", "x, axis, index",
       "For each element of index, the one of x that it names along the axis.", record_gather},
      {"scatter", "x, axis, index, src", "A copy of x with src written where gather would read.",
       record_scatter<scatter>},
      {"scatter_add", "x, axis, index, src", "A copy of x with src added where gather would read.",
       record_scatter<scatter_add>},
      {"roll", "x, shift, axis=None",
       "The elements moved on along the axes; those that leave one end come in at the other.",
       record_roll},
      {"cumsum", "x, axis=None, dtype=None",
       "The running sum along the axis, or in row-major order.", record_scan<cumulative_sum>},
      {"cumprod", "x, axis=None, dtype=None",
       "The running product along the axis, or in row-major order.", record_scan<cumulative_prod>},
  };
  const std::initializer_list<Definition> functions = {
      {"take_along_axis", "x, indices, axis=-1",
       "The elements at indices along the axis; the other axes broadcast.", record_take_along_axis},
      {"cumulative_sum", "x, axis=None, dtype=None, *, include_initial=False",
       "The running sum along the axis.", record_standard_scan<cumulative_sum>},
      {"cumulative_prod", "x, axis=None, dtype=None, *, include_initial=False",
       "The running product along the axis.", record_standard_scan<cumulative_prod>},
  };
  for (const Definition& definition : both) define(module, Placement::both, definition);
  for (const Definition& definition : functions) define(module, Placement::function, definition);
  static PyMethodDef add_entry =
      fast_entry("add_at", add_at_function,
                 "add_at(x, indices, values)\n--\n\nAs x[indices] += values, but an index that "
                 "repeats adds each of its values, in order.");
  static PyMethodDef put_entry =
      fast_entry("put_along_axis", put_along_axis_function,
                 "put_along_axis(x, indices, values, axis)\n--\n\nAssign the values to x where "
                 "take_along_axis would read.");
  add_function(module, add_entry);
  add_function(module, put_entry);
  py::reinterpret_borrow<py::module_>(module).def("_nonzero", record_nonzero);
}

}  // namespace brazen::python
