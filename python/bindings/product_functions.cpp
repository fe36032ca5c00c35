#include <pybind11/pybind11.h>

#include <string>

#include "ops/convolution.h"
#include "ops/matmul.h"
#include "ops/quant.h"
#include "ops/recording.h"
#include "python/bindings/functions.h"

namespace py = pybind11;

namespace brazen::python {
namespace {

Array record_matmul(const Arguments& given) {
  return matmul(given[0].operand(), given[1].operand(),
                {.transpose_a = given[2].flag(),
                 .transpose_b = given[3].flag(),
                 .bias = given[4].optional_array(),
                 .out_dtype = given[5].optional_dtype()});
}

Array record_tensordot(const Arguments& given) {
  PyObject* const axes = given[2].object();
  if (axes == nullptr || !has_length(axes)) {
    return tensordot(given[0].operand(), given[1].operand(),
                     axes == nullptr ? 2 : given[2].integer());
  }
  const Reference pair = own(PySequence_Tuple(axes));
  if (PyTuple_GET_SIZE(pair.get()) != 2) {
    fail<ValueError>("axes must be a count or a pair, got {} items", PyTuple_GET_SIZE(pair.get()));
  }
  const auto side = [&](int which) { return Axes(to_shape(PyTuple_GET_ITEM(pair.get(), which))); };
  return tensordot(given[0].operand(), given[1].operand(), side(0), side(1));
}

Array record_einsum(const Arguments& given) {
  return einsum(text_of(given[0].object()), to_arrays(given[1].object()));
}

Array record_linear(const Arguments& given) {
  return nn::linear(given[0].operand(), given[1].operand(), given[2].optional_array(),
                    given[3].optional_dtype());
}

template <auto kConvolve>
Array record_conv(const Arguments& given) {
  const bool is_same = given[4].is_none();
  return kConvolve(
      given[0].operand(), given[1].operand(), given[2].optional_array(),
      {.stride = given[3].shape(),
       .padding = is_same ? Shape{0} : given[4].shape(),
       .dilation = given[5].shape(),
       .groups = given[6].integer(),
       .layout = given[7].flag() ? nn::Layout::channels_last : nn::Layout::channels_first,
       .out_dtype = given[8].optional_dtype(),
       .pads_to_same = is_same,
       .output_padding = given[9].shape()});
}

// Plain values, or planes with their inner size.
quant::BitPlanes to_planes(const Argument& values, const Argument& bits,
                           const Argument& inner_size) {
  if (inner_size.is_none()) return quant::pack_bits(values.operand(), bits.integer());
  return {values.array(), static_cast<int>(std::clamp<std::int64_t>(bits.integer(), -1, 64)),
          inner_size.integer()};
}

Array record_bitserial_dense(const Arguments& given) {
  return quant::bitserial_dense(to_planes(given[0], given[1], given[2]),
                                to_planes(given[3], given[4], given[5]), given[6].flag(),
                                given[7].optional_dtype().value_or(DType::int32));
}

py::tuple record_quantize(py::handle weights, py::handle bits, py::handle group_size) {
  const SiteScope scope(caller_site());
  const auto [values, scales] = quant::quantize(to_operand(weights.ptr()), to_integer(bits.ptr()),
                                                Argument(group_size.ptr(), {}).optional_integer());
  return py::make_tuple(py::reinterpret_steal<py::object>(wrap(values)),
                        py::reinterpret_steal<py::object>(wrap(scales)));
}

}  // namespace

void define_product_functions(PyObject* module) {
  constexpr std::string_view kConv =
      "x, weight, bias, stride, padding, dilation, groups, is_last, out_dtype, output_padding";
  const std::initializer_list<Definition> functions = {
      {"tensordot", "x1, x2, axes=2",
       "Sums of products over the last axes of x1 and the first of x2, or over a pair of lists of "
       "axes.",
       record_tensordot},
      {"_einsum", "subscripts, operands", "brazen.einsum.", record_einsum},
      {"_linear", "x, weight, bias=None, *, out_dtype=None",
       "x @ weight.T + bias. Narrow integers give int32.", record_linear},
      {"_conv", kConv, "brazen.nn.conv.", record_conv<nn::conv>},
      {"_conv_transpose", kConv, "brazen.nn.conv_transpose.", record_conv<nn::conv_transpose>},
      {"_pack_int4", "a", "Integers from -8 to 7, eight to an int32, the first in the top nibble.",
       [](const Arguments& given) { return quant::pack_int4(given[0].operand()); }},
      {"_unpack_int4", "packed", "The int8 values in what pack_int4 gives.",
       [](const Arguments& given) { return quant::unpack_int4(given[0].operand()); }},
      {"_dense_int4", "a_packed, w_packed, bias=None",
       "a @ w.T + bias in int32. The activations are packed or int8, and the bias is plain.",
       [](const Arguments& given) {
         return quant::dense_int4(given[0].operand(), given[1].operand(),
                                  given[2].optional_array());
       }},
      {"_pack_bits", "a, bits", "The words of brazen.quant.pack_bits.",
       [](const Arguments& given) {
         return quant::pack_bits(given[0].operand(), given[1].integer()).words;
       }},
      {"_bitserial_dense", "a, a_bits, a_size, w, w_bits, w_size, unipolar, out_dtype",
       "brazen.quant.bitserial_dense.", record_bitserial_dense},
      {"_dequantize", "values, scales", "brazen.quant.dequantize.",
       [](const Arguments& given) {
         return quant::dequantize({given[0].array(), given[1].array()});
       }},
      {"_quantized_linear", "x, values, scales, bias", "brazen.quant.linear.",
       [](const Arguments& given) {
         return quant::linear(given[0].operand(), {given[1].array(), given[2].array()},
                              given[3].optional_array());
       }},
  };
  for (const Definition& definition : functions) define(module, Placement::function, definition);
  define(module, Placement::both,
         {"matmul", "x1, x2, *, transpose_a=False, transpose_b=False, bias=None, out_dtype=None",
          "x1 @ x2 + bias, after swapping the last two axes of either. out_dtype casts the "
          "accumulator.",
          record_matmul});
  py::reinterpret_borrow<py::module_>(module).def("_quantize", record_quantize);
}

}  // namespace brazen::python
