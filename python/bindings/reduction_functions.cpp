#include "ops/elementwise.h"
#include "ops/masked_reductions.h"
#include "ops/nan_reductions.h"
#include "ops/nn.h"
#include "ops/promotion.h"
#include "ops/reductions.h"
#include "ops/statistics.h"
#include "ops/utilities.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

// NumPy and Jittor put different things after the axis, so the rest are keywords only.
constexpr std::string_view kPlain = "x, axis=None, *, keepdims=False";
constexpr std::string_view kTyped =
    "x, axis=None, *, keepdims=False, where=None, initial=None, dtype=None";
constexpr std::string_view kExtreme = "x, axis=None, *, keepdims=False, where=None, initial=None";
constexpr std::string_view kLogical = "x, axis=None, *, keepdims=False, where=None";
constexpr std::string_view kCorrected = "x, axis=None, *, keepdims=False, correction=0, dtype=None";

template <auto kReduce>
Array plain(const Arguments& given) {
  return kReduce(given[0].operand(), given[1].axes(), given[2].flag());
}

Array masked(Op reduction, const Arguments& given, std::optional<DType> dtype) {
  return masked_reduce(reduction, given[0].operand(),
                       {given[1].axes(), given[2].flag(), dtype, given[4].optional_operand().get(),
                        given[3].optional_operand().get()});
}

template <auto kReduce, Op kOp>
Array typed(const Arguments& given) {
  const std::optional<DType> dtype = given[5].optional_dtype();
  if (!given[3].is_none() || !given[4].is_none()) return masked(kOp, given, dtype);
  return kReduce(given[0].operand(), given[1].axes(), given[2].flag(), dtype);
}

template <auto kReduce, Op kOp>
Array extreme(const Arguments& given) {
  return given[3].is_none() && given[4].is_none() ? plain<kReduce>(given) : masked(kOp, given, {});
}

template <auto kReduce, Op kOp>
Array logical(const Arguments& given) {
  if (given[3].is_none()) return plain<kReduce>(given);
  return masked_reduce(kOp, given[0].operand(),
                       {given[1].axes(), given[2].flag(), DType::boolean, {}, given[3].operand()});
}

Array record_mean(const Arguments& given) {
  if (given[3].is_none() && given[4].is_none()) return plain<mean>(given);
  return masked_mean(given[0].operand(), {given[1].axes(),
                                          given[2].flag(),
                                          given[4].optional_dtype(),
                                          {},
                                          given[3].optional_operand().get()});
}

template <auto kReduce>
Array corrected(const Arguments& given) {
  const double correction = given[3].is_absent() ? 0 : given[3].scalar().real();
  const auto reduce = [&](const Operand& x) {
    return kReduce(x, given[1].axes(), given[2].flag(), correction);
  };
  const HeldOperand x = given[0].operand();
  if (given[4].is_none()) return reduce(x);
  const DType dtype = to_dtype(given[4].object());
  const FlagScope scope;
  flags().amp_reg = 0;  // a dtype that is named holds
  return astype(reduce(astype(x, promote_types(Operand(x).dtype(), dtype))), dtype);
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
       typed<sum, Op::sum>},
      {"prod", kTyped, "The product over the axes; 64-bit for integers, float32 for half types.",
       typed<prod, Op::prod>},
      {"mean", "x, axis=None, *, keepdims=False, where=None, dtype=None",
       "The mean over the axes; float32 for half types.", record_mean},
      {"var", kCorrected, "The variance over the axes, divided by the count less the correction.",
       corrected<var>},
      {"std", kCorrected, "The square root of var.", corrected<stddev>},
      {"max", kExtreme, "The largest element over the axes, or NaN if there is one.",
       extreme<max, Op::max>},
      {"min", kExtreme, "The smallest element over the axes, or NaN if there is one.",
       extreme<min, Op::min>},
      {"argmax", kPlain, "The first position of the maximum, along the axis or in row-major order.",
       positional<argmax>},
      {"argmin", kPlain, "The first position of the minimum, along the axis or in row-major order.",
       positional<argmin>},
      {"any", kLogical, "Whether any element over the axes is not zero.", logical<any, Op::sum>},
      {"all", kLogical, "Whether no element over the axes is zero.", logical<all, Op::prod>},
      {"count_nonzero", kPlain, "How many elements over the axes are not zero.",
       plain<count_nonzero>},
      {"softmax", "x, axis=-1", "exp(x), scaled to sum to 1 over the axes.", normalised<softmax>},
      {"log_softmax", "x, axis=-1", "The logarithm of softmax, computed without underflow.",
       normalised<log_softmax>},
      {"logsumexp", kPlain, "log(sum(exp(x))) over the axes, computed without overflow.",
       plain<logsumexp>},
      {"nanmean", kPlain, "The mean over the axes, leaving NaN out.", plain<nanmean>},
      {"nanvar", kCorrected, "The variance over the axes, leaving NaN out.", corrected<nanvar>},
      {"nanstd", kCorrected, "The square root of nanvar.", corrected<nanstd>},
      {"nanmax", kPlain, "The largest element over the axes, leaving NaN out.", plain<nanmax>},
      {"nanmin", kPlain, "The smallest element over the axes, leaving NaN out.", plain<nanmin>},
      {"nanargmax", kPlain, "The first position of nanmax. It raises if a slice has only NaN.",
       positional<nanargmax>},
      {"nanargmin", kPlain, "The first position of nanmin. It raises if a slice has only NaN.",
       positional<nanargmin>},
      {"ptp", kPlain, "The maximum less the minimum over the axes.", plain<ptp>},
  };
  for (const Definition& definition : definitions) define(module, Placement::both, definition);
}

}  // namespace brazen::python
