#include <gtest/gtest.h>

#include <cmath>

#include "tests/kernels/prelude/harness.h"

namespace brazen::prelude::testing {
namespace {

using Wide = __int128;

// Computes in the operands' own type if they are floats, so that nothing rounds twice.
#define EXPECT_OPERATION(name, for_floats, for_integers)                         \
  expect_exact(name, [](const Probe& probe, Real x, Real y) -> Real {            \
    const auto floating = []([[maybe_unused]] auto a, [[maybe_unused]] auto b) { \
      return static_cast<Real>(for_floats);                                      \
    };                                                                           \
    if (probe.input == Type::kF32) return floating(f32(x), f32(y));              \
    if (probe.input == Type::kF64) return floating(f64(x), f64(y));              \
    [[maybe_unused]] const auto a = static_cast<Wide>(x);                        \
    [[maybe_unused]] const auto b = static_cast<Wide>(y);                        \
    [[maybe_unused]] const int width = 8 * size_of(probe.input);                 \
    return static_cast<u64>(for_integers);                                       \
  })
#define EXPECT_BOTH(name, expression) EXPECT_OPERATION(name, expression, expression)
#define EXPECT_FLOATS(name, expression) EXPECT_OPERATION(name, expression, 0)
#define EXPECT_INTEGERS(name, expression) EXPECT_OPERATION(name, 0, expression)

template <class T>
T float_remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(T{0}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T>
T float_floor_divide(T a, T b) {
  if (b == 0 || std::isinf(a) || std::isinf(b)) return a / b;
  const T rest = std::fmod(a, b);
  T quotient = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
  if (quotient == 0) return std::copysign(T{0}, a / b);
  return std::floor(quotient) + (quotient - std::floor(quotient) > 0.5 ? 1 : 0);
}

Wide floor_quotient(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

template <class T>
T ordered_maximum(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return NAN;
  return a > b || (a == b && std::signbit(b)) ? a : b;
}

TEST(PreludeArithmetic, IntegersWrapAndFloatsRoundOnce) {
  EXPECT_BOTH("add", a + b);
  EXPECT_BOTH("subtract", a - b);
  EXPECT_OPERATION("multiply", a * b, u64(a) * u64(b));
  EXPECT_BOTH("negative", -a);
  EXPECT_OPERATION("abs", std::fabs(a), a < 0 ? -a : a);
  EXPECT_OPERATION("sign", std::isnan(a) ? a : (a > 0) - (a < 0), (a > 0) - (a < 0));
  EXPECT_FLOATS("divide", a / b);
  EXPECT_FLOATS("sqrt", std::sqrt(a));
  EXPECT_FLOATS("copysign", std::copysign(a, b));
}

TEST(PreludeArithmetic, RoundsToIntegers) {
  EXPECT_FLOATS("floor", std::floor(a));
  EXPECT_FLOATS("ceil", std::ceil(a));
  EXPECT_FLOATS("trunc", std::trunc(a));
  EXPECT_FLOATS("round", std::nearbyint(a));
}

TEST(PreludeArithmetic, ExtremesPropagateNanAndOrderZeros) {
  EXPECT_OPERATION("maximum", ordered_maximum(a, b), a > b ? a : b);
  EXPECT_OPERATION("minimum", -ordered_maximum(-a, -b), a < b ? a : b);
}

TEST(PreludeArithmetic, Predicates) {
  EXPECT_BOTH("equal", a == b);
  EXPECT_BOTH("not_equal", a != b);
  EXPECT_BOTH("less", a < b);
  EXPECT_BOTH("less_equal", a <= b);
  EXPECT_BOTH("where_less", a < b ? a : b);
  EXPECT_FLOATS("isnan", std::isnan(a));
  EXPECT_FLOATS("isinf", std::isinf(a));
  EXPECT_FLOATS("isfinite", std::isfinite(a));
  EXPECT_FLOATS("signbit", std::signbit(a));
}

TEST(PreludeArithmetic, BitOperationsAcceptAnyShift) {
  EXPECT_INTEGERS("bitwise_invert", probe.input == Type::kB8 ? a ^ 1 : ~a);
  EXPECT_INTEGERS("bitwise_and", a & b);
  EXPECT_INTEGERS("bitwise_or", a | b);
  EXPECT_INTEGERS("bitwise_xor", a ^ b);
  EXPECT_INTEGERS("bitwise_left_shift", b < 0 || b >= width ? 0 : a << b);
  EXPECT_INTEGERS("bitwise_right_shift", a >> (b < 0 || b >= width ? width : b));
}

TEST(PreludeArithmetic, DivisionFloorsAndIsTotal) {
  EXPECT_OPERATION("floor_divide", float_floor_divide(a, b), b == 0 ? 0 : floor_quotient(a, b));
  EXPECT_OPERATION("remainder", float_remainder(a, b), b == 0 ? 0 : a - b * floor_quotient(a, b));
}

TEST(PreludeArithmetic, IntegerPowersWrap) {
  const auto reference = [](const Probe&, Real base, Real exponent) -> Real {
    if (exponent < 0 && std::fabs(base) != 1) return 0;
    u64 power = 1;
    for (int bit = 63; bit >= 0; --bit) {
      power *= power;
      if ((Wide(exponent) >> bit & 1) != 0) power *= u64(Wide(base));
    }
    return power;
  };
  expect_exact("pow", reference, awkward_pairs, /*integers_only=*/true);
}

}  // namespace
}  // namespace brazen::prelude::testing
