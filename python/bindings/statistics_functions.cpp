#include "ops/assignment.h"
#include "ops/host.h"
#include "ops/maths.h"
#include "ops/nan_reductions.h"
#include "ops/recording.h"
#include "ops/signals.h"
#include "ops/statistics.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

// The parameter's Operand borrows from what this gives.
class WithDefault {
 public:
  WithDefault(const Argument& given, double usual)
      : given_(given.optional_operand()), usual_(usual) {}
  // NOLINTNEXTLINE(*-explicit-*)
  operator Operand() const { return given_.get().value_or(Operand(usual_, Site())); }

 private:
  OptionalOperand given_;
  double usual_;
};

template <Array (*kFunction)(const Operand&)>
Array unary(const Arguments& given) {
  return kFunction(given[0].operand());
}

template <Array (*kFunction)(const Operand&, const Operand&)>
Array binary(const Arguments& given) {
  return kFunction(given[0].operand(), given[1].operand());
}

template <auto kCompare>
Array within_tolerance(const Arguments& given) {
  return kCompare(given[0].operand(), given[1].operand(), WithDefault(given[2], 1e-5),
                  WithDefault(given[3], 1e-8), given[4].flag());
}

Array record_nan_to_num(const Arguments& given) {
  Array finite = nan_to_num(given[0].operand(), WithDefault(given[2], 0),
                            given[3].optional_operand().get(), given[4].optional_operand().get());
  if (given[1].flag(true)) return finite;
  const Array& target = own_array("nan_to_num", given[0].object());
  assign(target, Operand(finite, Site()));
  return target;
}

void define_elementwise(PyObject* module) {
  const std::initializer_list<Definition> definitions = {
      {"sigmoid", "x", "1 / (1 + exp(-x)), accurate in both tails.", unary<sigmoid>},
      {"rsqrt", "x", "1 / sqrt(x).", unary<rsqrt>},
      {"cbrt", "x", "The real cube root of x.", unary<cbrt>},
      {"sinc", "x", "sin(pi * x) / (pi * x), and 1 at 0.", unary<sinc>},
      {"deg2rad", "x", "Degrees as radians.", unary<deg2rad>},
      {"radians", "x", "Degrees as radians.", unary<deg2rad>},
      {"rad2deg", "x", "Radians as degrees.", unary<rad2deg>},
      {"degrees", "x", "Radians as degrees.", unary<rad2deg>},
      {"isposinf", "x", "Whether each element is positive infinity.", unary<isposinf>},
      {"isneginf", "x", "Whether each element is negative infinity.", unary<isneginf>},
      {"heaviside", "x1, x2", "0 where x1 is negative, 1 where it is positive, and x2 at zero.",
       binary<heaviside>},
      {"fmod", "x1, x2", "The remainder of x1 / x2, with the sign of x1.", binary<fmod>},
      {"fmax", "x1, x2", "The larger of x1 and x2, and NaN only if both are.", binary<fmax>},
      {"fmin", "x1, x2", "The smaller of x1 and x2, and NaN only if both are.", binary<fmin>},
      {"isclose", "a, b, rtol=1e-05, atol=1e-08, equal_nan=False",
       "Whether abs(a - b) <= atol + rtol * abs(b), element by element.",
       within_tolerance<isclose>},
      {"nan_to_num", "x, copy=True, nan=0.0, posinf=None, neginf=None",
       "x with numbers for NaN and the infinities. With copy=False, it writes to x.",
       record_nan_to_num},
  };
  for (const Definition& definition : definitions) define(module, Placement::both, definition);
}

template <auto kReduce>
Array accumulation(const Arguments& given) {
  return kReduce(given[0].operand(), given[1].axes(), given[2].flag(), given[3].optional_dtype());
}

template <auto kScan>
Array scan(const Arguments& given) {
  return kScan(given[0].operand(), given[1].optional_integer(), given[2].optional_dtype());
}

PyObject* evaluated(const Array& truth) { return PyBool_FromLong(item<bool>(truth) ? 1 : 0); }

PyObject* respond_allclose(const Arguments& given) {
  return evaluated(within_tolerance<allclose>(given));
}

PyObject* respond_array_equal(const Arguments& given) {
  return evaluated(array_equal(given[0].operand(), given[1].operand(), given[2].flag()));
}

PyObject* respond_average(const Arguments& given) {
  const HeldOperand x = given[0].operand();
  const std::optional<Array> weights = given[2].optional_array();
  if (!given[3].flag()) return wrap(average(x, given[1].axes(), weights, given[4].flag()));
  const auto [value, weight] = average_and_weight(x, given[1].axes(), weights, given[4].flag());
  return to_tuple(std::array{value, weight}).release();
}

// Those with the parameters of a plain reduction are in reduction_functions.cpp.
void define_reductions(PyObject* module) {
  constexpr std::string_view kTyped = "x, axis=None, *, keepdims=False, dtype=None";
  constexpr std::string_view kScan = "x, axis=None, dtype=None";
  const std::initializer_list<Definition> definitions = {
      {"nansum", kTyped, "The sum over the axes, with NaN as 0.", accumulation<nansum>},
      {"nanprod", kTyped, "The product over the axes, with NaN as 1.", accumulation<nanprod>},
      {"nancumsum", kScan, "The running sum, with NaN as 0.", scan<nancumsum>},
      {"nancumprod", kScan, "The running product, with NaN as 1.", scan<nancumprod>},
      {.name = "average",
       .signature = "a, axis=None, weights=None, returned=False, *, keepdims=False",
       .documentation = "The weighted mean over the axes. With returned, also the weights' sum.",
       .respond = respond_average},
      {.name = "allclose",
       .signature = "a, b, rtol=1e-05, atol=1e-08, equal_nan=False",
       .documentation = "Whether isclose holds everywhere. It evaluates the arrays.",
       .respond = respond_allclose},
      {.name = "array_equal",
       .signature = "a1, a2, equal_nan=False",
       .documentation = "Whether the shapes and elements are equal. It evaluates the arrays.",
       .respond = respond_array_equal},
  };
  for (const Definition& definition : definitions) define(module, Placement::both, definition);
}

Array record_cov(const Arguments& given) {
  const double usual = given[3].flag() ? 0 : 1;
  return cov(given[0].operand(),
             {given[1].optional_array(), given[2].flag(true), given[7].optional_dtype(),
              given[5].optional_array(), given[6].optional_array()},
             given[4].is_none() ? usual : given[4].scalar().real());
}

Array record_corrcoef(const Arguments& given) {
  return corrcoef(given[0].operand(),
                  {given[1].optional_array(), given[2].flag(true), given[3].optional_dtype()});
}

Array record_trapezoid(const Arguments& given) {
  const std::int64_t axis = given[3].is_absent() ? -1 : given[3].integer();
  if (!given[1].is_none()) return trapezoid_at(given[0].operand(), given[1].operand(), axis);
  return trapezoid(given[0].operand(), WithDefault(given[2], 1), axis);
}

Overlap to_overlap(std::string_view mode) {
  if (mode == "full") return Overlap::full;
  if (mode == "same") return Overlap::same;
  if (mode == "valid") return Overlap::valid;
  fail<ValueError>("the mode must be 'full', 'same' or 'valid', got '{}'", mode);
}

Array record_convolve(const Arguments& given) {
  return convolve(given[0].operand(), given[1].operand(), to_overlap(given[2].text("full")));
}

Array record_correlate(const Arguments& given) {
  return correlate(given[0].operand(), given[1].operand(), to_overlap(given[2].text("valid")));
}

Array record_windows(const Arguments& given) {
  if (given[2].is_none()) return sliding_window_view(given[0].operand(), given[1].shape());
  return sliding_window_view(given[0].operand(), given[1].shape(), given[2].shape());
}

void define_functions(PyObject* module) {
  const std::initializer_list<Definition> definitions = {
      {"cov",
       "m, y=None, rowvar=True, bias=False, correction=None, fweights=None, aweights=None, *, "
       "dtype=None",
       "The covariances of the rows of m and y. The correction, or ddof, is 1 unless bias is set.",
       record_cov},
      {"corrcoef", "x, y=None, rowvar=True, *, dtype=None",
       "Pearson's correlations of the rows of x and y.", record_corrcoef},
      {"trapezoid", "y, x=None, dx=1.0, axis=-1",
       "The integral of samples that are at x, or dx apart, by the trapezoidal rule.",
       record_trapezoid},
      {"convolve", "a, v, mode='full'", "The convolution of two 1-d arrays.", record_convolve},
      {"correlate", "a, v, mode='valid'", "The sums of a[n + k] * conj(v[n]), for each shift k.",
       record_correlate},
      {.name = "sliding_window_view",
       .signature = "x, window_shape, axis=None",
       .documentation = "A read-only view of every window along the axes, on new last axes.",
       .record = record_windows,
       .makes_view = true},
      {"_gradient", "f, axis, spacing, edge_order", "",
       [](const Arguments& given) {
         return gradient(given[0].operand(), given[1].integer(), given[2].operand(),
                         given[3].integer());
       }},
  };
  for (const Definition& definition : definitions) define(module, Placement::function, definition);
}

}  // namespace

void define_statistics_functions(PyObject* module) {
  define_elementwise(module);
  define_reductions(module);
  define_functions(module);
}

}  // namespace brazen::python
