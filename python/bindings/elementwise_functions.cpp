#include <fmt/format.h>

#include <optional>

#include "ops/complex.h"
#include "ops/elementwise.h"
#include "ops/nn.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

template <class Function>
void define_unary(PyObject* module, std::string_view name, Function function) {
  define(module, Placement::both,
         {name, "x", fmt::format("The element-wise {} of x.", name),
          [function](const Arguments& given) { return function(given[0].operand()); }});
}

template <class Function>
void define_binary(PyObject* module, std::string_view name, Function function) {
  define(
      module, Placement::both,
      {name, "x1, x2", fmt::format("The element-wise {} of x1 and x2, broadcast together.", name),
       [function](const Arguments& given) {
         return function(given[0].operand(), given[1].operand());
       }});
}

void define_table(PyObject* module) {
  for (std::size_t row = 0; row < kOps.size(); ++row) {
    const auto op = static_cast<Op>(row);
    const auto record = [op](const auto&... operands) { return elementwise(op, operands...); };
    if (info(op).operand_count == 1) define_unary(module, name(op), record);
    if (info(op).operand_count == 2) define_binary(module, name(op), record);
  }
}

Array record_clip(const Arguments& given) {
  std::optional<HeldOperand> low;
  std::optional<HeldOperand> high;
  if (!given[1].is_none()) low = given[1].operand();
  if (!given[2].is_none()) high = given[2].operand();
  const auto bound = [](const std::optional<HeldOperand>& held) -> std::optional<Operand> {
    if (held) return Operand(*held);
    return std::nullopt;
  };
  return clip(given[0].operand(), bound(low), bound(high));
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
      {"astype", "x, dtype, *, copy=True",
       "x in another dtype. With copy=False, x itself if it has that dtype.", record_astype, true});
  define(module, Placement::method,
         {"copy", "x", "An array with the same values, which later writes to x do not change.",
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
         {"real", "x", "A view of the real part.",
          [](const Arguments& given) { return real(given[0].operand()); }});
  define(module, Placement::function,
         {"imag", "x", "A view of the imaginary part.",
          [](const Arguments& given) { return imag(given[0].operand()); }});
  define(module, Placement::function,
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
         {"clip", "x, min=None, max=None", "x limited to the range from min to max.", record_clip});
  define(module, Placement::function,
         {"where", "condition, x1, x2", "x1 where the condition holds, and x2 elsewhere.",
          [](const Arguments& given) {
            return where(given[0].operand(), given[1].operand(), given[2].operand());
          }});
  define(module, Placement::both,
         {"relu", "x", "The larger of x and 0.",
          [](const Arguments& given) { return nn::relu(given[0].operand()); }});
}

}  // namespace brazen::python
