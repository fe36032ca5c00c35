#include "ops/expression/library.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace brazen::expression {
namespace {

using enum LibraryFunction::Conversion;

struct Row {
  std::string_view name;
  int argument_count;
  std::string_view body{};
  LibraryFunction::Conversion conversion = floating;
};

// Those that are not simply the op of their name.
constexpr auto kFunctions = std::to_array<Row>({
    {"abs", 1, "abs(a)", usual},
    {"max", 2, "a < b ? b : a", usual},
    {"min", 2, "b < a ? b : a", usual},
    {"clamp", 3, "a < b ? b : c < a ? c : a", usual},
    {"fabs", 1, "abs(a)"},
    {"fmax", 2, "a != a ? b : b != b ? a : maximum(a, b)"},
    {"fmin", 2, "a != a ? b : b != b ? a : minimum(a, b)"},
    {"fdim", 2, "a <= b ? 0 : a - b"},
    {"fmod", 2, "copysign(remainder(abs(a), abs(b)), a)"},
    {"rint", 1, "round(a)"},
    {"nearbyint", 1, "round(a)"},
    {"round", 1, "abs(a - trunc(a)) >= F(0.5f) ? trunc(a) + copysign(F(1), a) : trunc(a)"},
    {"rsqrt", 1, "1 / sqrt(a)"},
    {"pow", 2, "b == 2 ? a * a : pow(a, b)"},
    {"isnan", 1, "a != a"},
    {"isinf", 1, "abs(a) == F(INFINITY)"},
    {"isfinite", 1, "abs(a) < F(INFINITY)"},
    {"signbit", 1, "copysign(F(1), a) < 0"},
    {"cbrt", 1},
    {"erfc", 1},
    {"tgamma", 1},
    {"nextafter", 2},
    {"remainder", 2},
    {"fma", 3},
});

template <class T>
using Limits = std::numeric_limits<T>;

struct Constant {
  std::string_view name;
  double value;
  DType dtype = DType::float64;
};

constexpr auto kConstants = std::to_array<Constant>({
    {"M_E", std::numbers::e},
    {"M_LN2", std::numbers::ln2},
    {"M_LN10", std::numbers::ln10},
    {"M_LOG2E", std::numbers::log2e},
    {"M_LOG10E", std::numbers::log10e},
    {"M_PI", std::numbers::pi},
    {"M_PI_2", std::numbers::pi / 2},
    {"M_PI_4", std::numbers::pi / 4},
    {"M_1_PI", std::numbers::inv_pi},
    {"M_2_PI", std::numbers::inv_pi * 2},
    {"M_2_SQRTPI", std::numbers::inv_sqrtpi * 2},
    {"M_SQRT2", std::numbers::sqrt2},
    {"M_SQRT1_2", std::numbers::sqrt2 / 2},
    {"INFINITY", Limits<double>::infinity(), DType::float32},
    {"NAN", Limits<double>::quiet_NaN(), DType::float32},
    {"FLT_MAX", Limits<float>::max(), DType::float32},
    {"FLT_MIN", Limits<float>::min(), DType::float32},
    {"FLT_EPSILON", Limits<float>::epsilon(), DType::float32},
    {"DBL_MAX", Limits<double>::max()},
    {"DBL_MIN", Limits<double>::min()},
    {"DBL_EPSILON", Limits<double>::epsilon()},
    {"INT_MAX", Limits<int>::max(), DType::int32},
    {"INT_MIN", Limits<int>::min(), DType::int32},
});

std::optional<LibraryFunction> without_suffix(std::string_view name) {
  if (const auto* row = std::ranges::find(kFunctions, name, &Row::name); row != kFunctions.end()) {
    return LibraryFunction{row->conversion, row->argument_count, std::string(row->body)};
  }
  const std::optional<Op> op = primitive_named(name);
  if (!op || op == Op::divide) return std::nullopt;
  const OpInfo& row = info(*op);
  if (row.typing != Typing::floating && row.typing != Typing::rounding) return std::nullopt;
  return LibraryFunction{floating, row.operand_count,
                         fmt::format("{}({})", name, row.operand_count == 1 ? "a" : "a, b")};
}

std::optional<syntax::Literal> as_in_cpp(std::string_view text) {
  const auto* constant = std::ranges::find(kConstants, text, &Constant::name);
  if (constant != kConstants.end()) return syntax::Literal{constant->value, constant->dtype};
  return syntax::parse_literal(text);
}

}  // namespace

std::optional<Op> primitive_named(std::string_view name) {
  const auto* row = std::ranges::find(kOps, name, &OpInfo::name);
  if (row == kOps.end() || row->typing == Typing::other) return std::nullopt;
  return static_cast<Op>(row - kOps.begin());
}

std::optional<LibraryFunction> library_function(std::string_view name) {
  std::optional<LibraryFunction> function = without_suffix(name);
  if (function || !name.ends_with('f')) return function;
  function = without_suffix(name.substr(0, name.size() - 1));
  if (!function || function->conversion != floating) return std::nullopt;
  function->conversion = single;
  return function;
}

std::optional<syntax::Literal> number_named(std::string_view text, DType real) {
  std::optional<syntax::Literal> number = as_in_cpp(text);
  if (!number || number->dtype != DType::float64) return number;
  // One that is out of a float's range was meant as a double.
  const double value = number->value.real();
  if (value == 0 || (value >= Limits<float>::min() && value <= Limits<float>::max())) {
    number->dtype = real;
  }
  return number;
}

}  // namespace brazen::expression
