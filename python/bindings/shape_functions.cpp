#include <algorithm>
#include <optional>
#include <vector>

#include "ops/joining.h"
#include "ops/views.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

template <auto kView>
Array with_axes(const Arguments& given) {
  return kView(given[0].operand(), given[1].axes());
}

template <auto kView>
Array with_shape(const Arguments& given) {
  return kView(given[0].operand(), given[1].shape());
}

Array record_permute(const Arguments& given) {
  return permute_dims(given[0].operand(), Axes(given[1].shape()));
}

Array record_transpose(const Arguments& given) {
  if (given[1].is_none()) return transpose(given[0].operand());
  const Shape axes = given[1].shape();
  if (given.is_unpacked() && axes.rank() == 2)
    return swapaxes(given[0].operand(), axes[0], axes[1]);
  return record_permute(given);
}

Array record_expand_dims(const Arguments& given) {
  return expand_dims(given[0].operand(), given[1].is_absent() ? Axes(0) : given[1].axes());
}

Array record_swapaxes(const Arguments& given) {
  return swapaxes(given[0].operand(), given[1].integer(), given[2].integer());
}

Array record_moveaxis(const Arguments& given) {
  return moveaxis(given[0].operand(), Axes(given[1].shape()), Axes(given[2].shape()));
}

Array record_concat(const Arguments& given) {
  return concat(to_arrays(given[0].object()), given[1].is_absent() ? std::optional<std::int64_t>(0)
                                                                   : given[1].optional_integer());
}

Array record_stack(const Arguments& given) {
  return stack(to_arrays(given[0].object()), given[1].is_absent() ? 0 : given[1].integer());
}

Array record_pad(const Arguments& given) {
  const Shape before = given[1].shape();
  const Shape after = given[2].shape();
  std::vector<Padding> widths(std::min(before.rank(), after.rank()));
  for (int axis = 0; axis < std::ssize(widths); ++axis) widths[axis] = {before[axis], after[axis]};
  return pad(given[0].operand(), widths, given[3].operand());
}

}  // namespace

void define_shape_functions(PyObject* module) {
  const std::initializer_list<Definition> both = {
      {"reshape", "x, *shape", "A view in another shape; one extent may be -1.",
       with_shape<reshape>},
      {"broadcast_to", "x, shape", "A view repeated to fill the shape.", with_shape<broadcast_to>},
      {"expand_dims", "x, axis=0", "A view with new axes of extent 1.", record_expand_dims},
      {"squeeze", "x, axis=None", "A view without these axes of extent 1.", with_axes<squeeze>},
      {"flip", "x, axis=None", "A view reversed along the axes.", with_axes<flip>},
      {"transpose", "x, *axes",
       "A view with the axes reversed, or in the order given. transpose(i, j) swaps two axes.",
       record_transpose},
      {"swapaxes", "x, axis1, axis2", "A view with two axes swapped.", record_swapaxes},
  };
  const std::initializer_list<Definition> functions = {
      {"permute_dims", "x, axes", "A view with the axes in the order given.", record_permute},
      {"moveaxis", "x, source, destination", "A view with some axes moved.", record_moveaxis},
      {"matrix_transpose", "x", "A view with the last two axes swapped.",
       [](const Arguments& given) { return matrix_transpose(given[0].operand()); }},
      {"concat", "arrays, axis=0", "The arrays joined along an axis, or flattened if it is None.",
       record_concat},
      {"stack", "arrays, axis=0", "The arrays joined along a new axis.", record_stack},
      {"_pad", "x, before, after, value", "brazen.pad, with widths for every axis.", record_pad},
  };
  const std::initializer_list<Definition> jittor_methods = {
      {"view", "x, *shape", "The same as reshape.", with_shape<reshape>},
      {"permute", "x, *axes", "The same as permute_dims.", record_permute},
      {"unsqueeze", "x, axis", "The same as expand_dims.", record_expand_dims},
  };
  for (const Definition& definition : both) define(module, Placement::both, definition);
  for (const Definition& definition : functions) define(module, Placement::function, definition);
  for (const Definition& definition : jittor_methods) define(module, Placement::method, definition);
}

}  // namespace brazen::python
