#include "ops/nn.h"
#include "ops/reductions.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

// NumPy and Jittor put different things after the axis, so the rest are keywords only.
constexpr std::string_view kPlain = "x, axis=None, *, keepdims=False";
constexpr std::string_view kTyped = "x, axis=None, *, keepdims=False, dtype=None";
constexpr std::string_view kCorrected = "x, axis=None, *, keepdims=False, correction=0";

template <auto kReduce>
Array plain(const Arguments& given) {
  return kReduce(given[0].operand(), given[1].axes(), given[2].flag());
}

template <auto kReduce>
Array typed(const Arguments& given) {
  return kReduce(given[0].operand(), given[1].axes(), given[2].flag(), given[3].optional_dtype());
}

template <auto kReduce>
Array corrected(const Arguments& given) {
  const double correction = given[3].is_absent() ? 0 : given[3].scalar().real();
  return kReduce(given[0].operand(), given[1].axes(), given[2].flag(), correction);
}

template <auto kReduce>
Array positional(const Arguments& given) {
  return kReduce(given[0].operand(), given[1].optional_integer(), given[2].flag());
}

template <auto kNormalise>
Array normalised(const Arguments& given) {
  return kNormalise(given[0].operand(), given[1].is_absent() ? Axes(-1) : given[1].axes());
}

}  // namespace

void define_reduction_functions(PyObject* module) {
  const std::initializer_list<Definition> definitions = {
      {"sum", kTyped, "The sum over the axes; 64-bit for integers, float32 for half types.",
       typed<sum>},
      {"prod", kTyped, "The product over the axes; 64-bit for integers, float32 for half types.",
       typed<prod>},
      {"mean", kPlain, "The mean over the axes; float32 for half types.", plain<mean>},
      {"var", kCorrected, "The variance over the axes, divided by the count less the correction.",
       corrected<var>},
      {"std", kCorrected, "The square root of var.", corrected<stddev>},
      {"max", kPlain, "The largest element over the axes, or NaN if there is one.", plain<max>},
      {"min", kPlain, "The smallest element over the axes, or NaN if there is one.", plain<min>},
      {"argmax", kPlain, "The first position of the maximum, along the axis or in row-major order.",
       positional<argmax>},
      {"argmin", kPlain, "The first position of the minimum, along the axis or in row-major order.",
       positional<argmin>},
      {"any", kPlain, "Whether any element over the axes is not zero.", plain<any>},
      {"all", kPlain, "Whether no element over the axes is zero.", plain<all>},
      {"softmax", "x, axis=-1", "exp(x), scaled to sum to 1 over the axes.", normalised<softmax>},
      {"log_softmax", "x, axis=-1", "The logarithm of softmax, computed without underflow.",
       normalised<log_softmax>},
      {"logsumexp", kPlain, "log(sum(exp(x))) over the axes, computed without overflow.",
       plain<logsumexp>},
  };
  for (const Definition& definition : definitions) define(module, Placement::both, definition);
}

}  // namespace brazen::python
