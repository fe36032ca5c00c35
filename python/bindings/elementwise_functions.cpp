#include <fmt/format.h>

#include <optional>

#include "ops/complex.h"
#include "ops/elementwise.h"
#include "ops/nn.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/utilities.h"
#include "ops/views.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

// NumPy's `out`, `where` and `dtype`, which follow the operands.
template <class Function, class... Held>
[[gnu::noinline]] Array with_options(const Function& function, const Arguments& given,
                                     const Held&... operands) {
  constexpr std::size_t kOut = sizeof...(Held);
  const std::optional<DType> dtype = given[kOut + 2].optional_dtype();
  const auto cast = [&](const Operand& x) {
    const bool is_weak = x.is_scalar() && promote_types(*dtype, x.scalar()) == *dtype;
    if (!is_weak && !can_cast_same_kind(x.dtype(), *dtype)) {
      fail<TypeError>("{} cannot be cast to {} under same_kind casting; use astype",
                      name(x.dtype()), name(*dtype));
    }
    return astype(x, *dtype);
  };
  Array result = dtype ? astype(function(cast(operands)...), *dtype) : function(operands...);
  if (given[kOut].is_none()) return result;
  const Array& out = array_of(to_destination(given[kOut].object()));
  if (!given[kOut + 1].is_absent()) result = where(given[kOut + 1].operand(), result, out);
  return broadcast_shapes(result.shape(), out.shape()) == result.shape()
             ? result
             : broadcast_to(result, out.shape());
}

template <class Function, class... Held>
Array record_call(const Function& function, const Arguments& given, const Held&... operands) {
  constexpr std::size_t kOut = sizeof...(Held);
  if (given[kOut].is_absent() && given[kOut + 2].is_absent()) return function(operands...);
  return with_options(function, given, operands...);
}

template <class Function>
void define_unary(PyObject* module, std::string_view name, Function function) {
  define(module, Placement::both,
         {name, "x, out=None, *, where=True, dtype=None",
          fmt::format("The element-wise {} of x.", name), [function](const Arguments& given) {
            return record_call(function, given, given[0].operand());
          }});
}

template <class Function>
void define_binary(PyObject* module, std::string_view name, Function function) {
  define(module, Placement::both,
         {name, "x1, x2, out=None, *, where=True, dtype=None",
          fmt::format("The element-wise {} of x1 and x2, broadcast together.", name),
          [function](const Arguments& given) {
            return record_call(function, given, given[0].operand(), given[1].operand());
          }});
}

void define_table(PyObject* module) {
  for (std::size_t row = 0; row < kOps.size(); ++row) {
    const auto op = static_cast<Op>(row);
    const auto record = [op](const auto&... operands) { return elementwise(op, operands...); };
    if (op == Op::round) continue;  // it takes decimals
    if (info(op).operand_count == 1) define_unary(module, name(op), record);
    if (info(op).operand_count == 2) define_binary(module, name(op), record);
  }
}

Array record_round(const Arguments& given) {
  return round(given[0].operand(), given[1].optional_integer().value_or(0));
}

Array record_clip(const Arguments& given) {
  return clip(given[0].operand(), given[1].optional_operand().get(),
              given[2].optional_operand().get());
}

PyObject* respond_to_where(const Arguments& given) {
  if (given[1].is_none() && given[2].is_none())
    return to_tuple(nonzero(given[0].operand())).release();
  if (given[1].is_none() || given[2].is_none())
    fail<ValueError>("needs both x1 and x2, or neither");
  return wrap(where(given[0].operand(), given[1].operand(), given[2].operand()));
}

Array record_astype(const Arguments& given) {
  const HeldOperand held = given[0].operand();
  const Operand x = held;
  const DType dtype = to_dtype(given[1].object());
  if (!given[2].flag(true) && !x.is_scalar() && x.dtype() == dtype) return x.array();
  return astype(x, dtype);
}

void define_casts(PyObject* module) {
  define(
      module, Placement::both,
      {"astype", "x, dtype, *, copy=True, device=None",
       "x in another dtype. With copy=False, x itself if it has that dtype.", record_astype, true});
  define(module, Placement::method,
         {"copy", "x, order='C'",
          "An array with the same values, which later writes to x do not change.",
          [](const Arguments& given) {
            const Array& x = array_of(given[0].object());
            return astype(x, x.dtype());
          },
          true});
  for (std::size_t code = 0; code < kDTypes.size(); ++code) {
    const auto dtype = static_cast<DType>(code);
    define(module, Placement::method,
           {name(dtype), "x", fmt::format("x cast to {}.", name(dtype)),
            [dtype](const Arguments& given) { return astype(given[0].operand(), dtype); }, true});
  }
}

}  // namespace

void define_elementwise_functions(PyObject* module) {
  define_table(module);
  define_casts(module);
  define_unary(module, "logical_not", logical_not);
  define_unary(module, "conj", conj);
  define(module, Placement::function,
         {.name = "real",
          .signature = "x",
          .documentation = "A view of the real part.",
          .record = [](const Arguments& given) { return real(given[0].operand()); },
          .makes_view = true});
  define(module, Placement::function,
         {.name = "imag",
          .signature = "x",
          .documentation = "A view of the imaginary part.",
          .record = [](const Arguments& given) { return imag(given[0].operand()); },
          .makes_view = true});
  define(module, Placement::both,
         {"angle", "x", "The phase of each element, from -pi to pi.",
          [](const Arguments& given) { return angle(given[0].operand()); }});
  define_unary(module, "positive", positive);
  define_unary(module, "square", square);
  define_unary(module, "reciprocal", reciprocal);
  define_binary(module, "greater", greater);
  define_binary(module, "greater_equal", greater_equal);
  define_binary(module, "logical_and", logical_and);
  define_binary(module, "logical_or", logical_or);
  define_binary(module, "logical_xor", logical_xor);
  define_binary(module, "nextafter", nextafter);
  define(module, Placement::both,
         {"round", "x, decimals=0, out=None", "x to so many decimal places, with ties to even.",
          record_round});
  define(module, Placement::both,
         {"clip", "x, min=None, max=None, out=None", "x limited to the range from min to max.",
          record_clip});
  define(
      module, Placement::function,
      {.name = "where",
       .signature = "condition, x1=None, x2=None",
       .documentation = "x1 where the condition holds, and x2 elsewhere. Without them, as nonzero.",
       .respond = respond_to_where});
  define(module, Placement::both,
         {"relu", "x", "The larger of x and 0.",
          [](const Arguments& given) { return nn::relu(given[0].operand()); }});
}

}  // namespace brazen::python
