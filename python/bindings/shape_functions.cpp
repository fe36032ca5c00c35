#include <algorithm>
#include <span>

#include "ops/elementwise.h"
#include "ops/recording.h"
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

// Whether the first axis is to vary fastest.
bool is_column_major(const Argument& order) {
  const std::string_view letter = order.text("C");
  if (letter != "C" && letter != "F") fail<ValueError>("order is 'C' or 'F', got '{}'", letter);
  return letter == "F";
}

// Without the other arguments as its companions, since a string among them would stand for a dtype.
HeldOperand first_operand(const Arguments& given) { return to_operand(given[0].object()); }

Array reshape_columns(const Operand& x, const Shape& shape) {
  const Recording recording("reshape", x.site());
  Shape reversed;
  for (int axis = shape.rank(); axis-- > 0;) reversed.push_back(shape[axis]);
  return recording.finish(transpose(reshape(transpose(x), reversed)));
}

Array record_reshape(const Arguments& given) {
  const HeldOperand x = first_operand(given);
  const Shape shape = given[1].shape();
  Array result = is_column_major(given[2]) ? reshape_columns(x, shape) : reshape(x, shape);
  if (given[3].is_none()) return result;
  if (given[3].flag()) return astype(result, result.dtype());
  const Operand source = x;
  if (result.size() != 0 && (source.is_scalar() || !result.base().is_same(source.array().base()))) {
    fail<ValueError>("no view of these elements has shape {}, and copy is False",
                     to_string(result.shape()));
  }
  return result;
}

Array record_ravel(const Arguments& given) {
  const HeldOperand x = first_operand(given);
  return is_column_major(given[1]) ? ravel(transpose(x)) : ravel(x);
}

// NumPy's method takes an order first, and Jittor's an axis.
Array record_flatten(const Arguments& given) {
  const HeldOperand x = first_operand(given);
  const bool has_axis = given[1].is_absent() || !PyUnicode_Check(given[1].object());
  if (is_column_major(given[has_axis ? 3 : 1])) {
    if (!given[2].is_absent() || has_axis != given[1].is_absent())
      fail<ValueError>("order 'F' flattens every axis");
    return flatten(transpose(x));
  }
  return flatten(x, has_axis ? given[1].optional_integer().value_or(0) : 0,
                 given[2].optional_integer().value_or(-1));
}

// -1 keeps an extent.
Array record_expand(const Arguments& given) {
  const HeldOperand held = given[0].operand();
  const Operand x = held;
  Shape shape = given[1].shape();
  for (int back = 1; back <= std::min(x.ndim(), shape.rank()); ++back) {
    std::int64_t& extent = shape[shape.rank() - back];
    if (extent == -1) extent = x.shape()[x.ndim() - back];
  }
  return broadcast_to(x, shape);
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

}  // namespace

void define_shape_functions(PyObject* module) {
  constexpr const char* kReshapeHelp =
      "x in another shape; one extent may be -1. A view if there is one, unless copy says which.";
  const std::initializer_list<Definition> both = {
      {"ravel", "x, order='C'", "The elements along one axis; a view if they are contiguous.",
       record_ravel},
      {"broadcast_to", "x, shape", "A view repeated to fill the shape.", with_shape<broadcast_to>},
      {"expand_dims", "x, axis=0", "A view with new axes of extent 1.", record_expand_dims},
      {"squeeze", "x, axis=None", "A view without these axes of extent 1.", with_axes<squeeze>},
      {"flip", "x, axis=None", "A view reversed along the axes.", with_axes<flip>},
      {"transpose", "x, *axes",
       "A view with the axes reversed, or in the order given. transpose(i, j) swaps two axes.",
       record_transpose},
      {"swapaxes", "x, axis1, axis2", "A view with two axes swapped.", record_swapaxes},
      {"permute", "x, *axes", "The same as permute_dims.", record_permute},
      {"unsqueeze", "x, axis", "The same as expand_dims.", record_expand_dims},
      {"expand", "x, *shape", "As broadcast_to, but -1 keeps an extent.", record_expand},
  };
  const std::initializer_list<Definition> functions = {
      {"permute_dims", "x, axes", "A view with the axes in the order given.", record_permute},
      {"moveaxis", "x, source, destination", "A view with some axes moved.", record_moveaxis},
      {"matrix_transpose", "x", "A view with the last two axes swapped.",
       [](const Arguments& given) { return matrix_transpose(given[0].operand()); }},
      {"reshape", "x, shape, order='C', *, copy=None", kReshapeHelp, record_reshape},
  };
  const std::initializer_list<Definition> methods = {
      {"reshape", "x, *shape, order='C', copy=None", kReshapeHelp, record_reshape},
      {"view", "x, *shape", "The same as reshape.", with_shape<reshape>},
  };
  const auto define_views = [module](Placement placement, std::span<const Definition> views) {
    for (Definition definition : views) {
      definition.makes_view = true;
      define(module, placement, definition);
    }
  };
  define_views(Placement::both, both);
  define_views(Placement::function, functions);
  define_views(Placement::method, methods);
  define(module, Placement::both,
         {"flatten", "x, start_dim=0, end_dim=-1, *, order='C'",
          "A copy in which these axes, by default all, are one.", record_flatten, true});
}

}  // namespace brazen::python
