#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <numbers>

#include "tests/kernels/prelude/harness.h"

namespace brazen::prelude::testing {
namespace {

constexpr Real kAllowedUlp = 4;
constexpr int kSamples = 3000;
constexpr Real kPi = std::numbers::pi_v<Real>;

Real error_in_ulp(Type type, Real actual, Real exact, Real scale) {
  const Real rounded = nearest(type, exact);
  if (exact == 0 || !std::isfinite(rounded)) return identical(actual, rounded) ? 0 : INFINITY;
  if (std::isnan(actual) || std::signbit(actual) != std::signbit(exact)) return INFINITY;
  return std::fabs(actual - exact) / spacing(type, std::max(std::fabs(exact), scale));
}

// Every magnitude, and more densely the ranges where results are neither tiny nor saturated.
Operands whole_domain(Type type) {
  Operands operands = awkward_pairs(type);
  operands.append(random_bits(type, kSamples, 5), random_bits(type, kSamples, 6));
  int seed = 10;
  for (const Real limit : {0.01L, 1.0L, 2.0L, 7.0L, 110.0L, 760.0L, 1100.0L, 3e5L, 5e9L}) {
    operands.append(uniform(type, -limit, limit, kSamples, seed),
                    uniform(type, -limit, limit, kSamples, seed + 1));
    seed += 2;
  }
  operands.append(uniform(type, 0.99, 1.01, kSamples, 7), uniform(type, -9, 9, kSamples, 8));
  return operands;
}

Operands with_multiples_of_half_pi(Type type) {
  Operands operands = whole_domain(type);
  Reals multiples = uniform(type, 0, 2e5, kSamples, 1);
  for (Real& multiple : multiples) multiple = nearest(type, std::floor(multiple) * kPi / 2);
  operands.append(multiples, multiples);
  return operands;
}

// Results from the smallest subnormal to overflow, where the logarithm's error counts most.
Operands with_extreme_powers(Type type) {
  Operands operands = whole_domain(type);
  const Real limit = type == Type::kF32 ? 104 : 745;
  for (const Reals& bases :
       {uniform(type, 0.7, 1.6, 4 * kSamples, 1), uniform(type, 0, 99, kSamples, 2)}) {
    Reals exponents = uniform(type, -limit, limit, static_cast<int>(bases.size()), 3);
    for (std::size_t index = 0; index < bases.size(); ++index) {
      exponents[index] = nearest(type, exponents[index] / std::log(bases[index]));
    }
    operands.append(bases, exponents);
  }
  return operands;
}

// The logarithm is about twice the result, and so is its error in the result's last place.
Operands with_cancelling_logarithms(Type type) {
  Operands operands = whole_domain(type);
  operands.append({-0x1.70115ap-5, -0x1.1d16aap-5}, {-0x1.c6cacap+0, -0x1.cd88fcp+0});
  return operands;
}

// Prints the largest error for each instruction set, and expects lane counts to agree bit for bit.
// Errors are in the last place of the result, or of `scale` if that is larger.
void expect_accurate(
    const char* name, Real (*exact)(Real, Real), Operands (*operands_for)(Type) = whole_domain,
    Real (*scale)(Real, Real) = [](Real, Real) { return 0.0L; }) {
  std::printf("%-10s", name);
  for (const Type type : {Type::kF32, Type::kF64}) {
    const auto [a, b] = operands_for(type);
    Reals expected(a.size());
    std::transform(a.begin(), a.end(), b.begin(), expected.begin(), exact);
    std::map<std::string, Reals> by_isa;
    std::printf("  | %s", type == Type::kF32 ? "f32" : "f64");
    for (const Variant& variant : variants(name)) {
      if (variant.input != type) continue;
      const Reals actual = decode(type, run(variant, encode(type, a), encode(type, b)));
      if (const auto [entry, first] = by_isa.emplace(variant.isa, actual); !first) {
        EXPECT_TRUE(std::equal(actual.begin(), actual.end(), entry->second.begin(), identical))
            << describe(variant) << " depends on the lane count";
        continue;
      }
      Real largest = 0;
      std::size_t worst = 0;
      for (std::size_t index = 0; index < a.size(); ++index) {
        const Real error =
            error_in_ulp(type, actual[index], expected[index], scale(a[index], b[index]));
        if (error > largest) {
          largest = error;
          worst = index;
        }
      }
      std::printf("  %s %.2Lf", variant.isa.c_str(), largest);
      EXPECT_LE(largest, kAllowedUlp) << describe(variant) << " of " << a[worst] << ", " << b[worst]
                                      << " gave " << actual[worst] << ", not " << expected[worst];
    }
  }
  std::printf("\n");
}

#define UNARY(function) #function, [](Real a, Real) { return std::function(a); }
#define BINARY(function) #function, [](Real a, Real b) { return std::function(a, b); }

TEST(PreludeMaths, ExponentialsAreAccurate) {
  expect_accurate(UNARY(exp));
  expect_accurate(UNARY(exp2));
  expect_accurate(UNARY(expm1));
  expect_accurate(UNARY(sinh));
  expect_accurate(UNARY(cosh));
  expect_accurate(UNARY(tanh));
}

TEST(PreludeMaths, LogarithmsAreAccurate) {
  expect_accurate(UNARY(log));
  expect_accurate(UNARY(log2));
  expect_accurate(UNARY(log10));
  expect_accurate(UNARY(log1p));
  expect_accurate(UNARY(asinh));
  expect_accurate(UNARY(acosh));
  expect_accurate(UNARY(atanh));
}

// With a negative larger operand, the sum can cancel to any degree.
TEST(PreludeMaths, LogaddexpIsAccurateToItsLargerOperand) {
  const auto exact = [](Real a, Real b) -> Real {
    if (std::isnan(a) || std::isnan(b)) return NAN;
    return std::max(a, b) + std::log1p(a == b ? 1 : std::exp(-std::fabs(a - b)));
  };
  expect_accurate("logaddexp", exact, with_cancelling_logarithms,
                  [](Real a, Real b) { return -std::max(a, b); });
}

TEST(PreludeMaths, CircularFunctionsAreAccurate) {
  expect_accurate(UNARY(sin), with_multiples_of_half_pi);
  expect_accurate(UNARY(cos), with_multiples_of_half_pi);
  expect_accurate(UNARY(tan), with_multiples_of_half_pi);
  expect_accurate(UNARY(asin));
  expect_accurate(UNARY(acos));
  expect_accurate(UNARY(atan));
  expect_accurate(BINARY(atan2));
}

TEST(PreludeMaths, SpecialFunctionsAreAccurate) {
  expect_accurate(UNARY(erf));
  expect_accurate(BINARY(pow), with_extreme_powers);
  expect_accurate(BINARY(hypot));
}

void expect_values(const char* name, const Reals& a, const Reals& b, const Reals& expected) {
  for (const Variant& variant : variants(name)) {
    const Type type = variant.input;
    if (!is_float(type)) continue;
    EXPECT_EQ(decode(type, run(variant, encode(type, a), encode(type, b))), expected)
        << describe(variant);
  }
}

void expect_values(const char* name, const Reals& a, const Reals& expected) {
  expect_values(name, a, a, expected);
}

TEST(PreludeMaths, FamiliarValuesAreExact) {
  expect_values("exp", {0, -INFINITY}, {1, 0});
  expect_values("exp2", {-149, -1, 0, 10, 127}, {0x1p-149, 0.5, 1, 1024, 0x1p127});
  expect_values("expm1", {-100, -INFINITY}, {-1, -1});
  expect_values("log2", {0x1p-149, 0.5, 8, 0x1p127}, {-149, -1, 3, 127});
  expect_values("log10", {10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  expect_values("cos", {0, kPi}, {1, -1});
  expect_values("sin", {kPi / 2, -kPi / 2}, {1, -1});
  expect_values("cosh", {0}, {1});
  expect_values("tanh", {30, -INFINITY}, {1, -1});
  expect_values("erf", {7, -INFINITY}, {1, -1});
  expect_values("hypot", {3, 5}, {4, -12}, {5, 13});
}

TEST(PreludeMaths, RepresentablePowersAreExact) {
  Operands operands;
  Reals powers;
  for (int base = -300; base <= 300; ++base) {
    Real power = 1;
    for (int exponent = 0; exponent < 24 && std::fabs(power) < 0x1p24; ++exponent) {
      operands.append({Real(base)}, {Real(exponent)});
      powers.push_back(power);
      power *= base;
    }
  }
  expect_values("pow", operands.a, operands.b, powers);
}

// A value just above 1 would turn a later asin or sqrt into NaN.
TEST(PreludeMaths, BoundedFunctionsStayWithinOne) {
  const auto expect_bounded = [](const char* name, Real centre, Real single_width,
                                 Real double_width) {
    for (const Variant& variant : variants(name)) {
      const Real width = variant.input == Type::kF32 ? single_width : double_width;
      const auto x =
          encode(variant.input, uniform(variant.input, centre - width, centre + width, 20000, 1));
      const Reals values = decode(variant.input, run(variant, x, x));
      EXPECT_EQ(*std::max_element(values.begin(), values.end()), 1) << describe(variant);
    }
  };
  expect_bounded("sin", kPi / 2, 5e-4, 3e-8);
  expect_bounded("cos", 0, 5e-4, 3e-8);
  expect_bounded("tanh", 15, 8, 8);
}

}  // namespace
}  // namespace brazen::prelude::testing
