#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "tests/kernels/prelude/harness.h"

namespace brazen::prelude::testing {
namespace {

Real reference_cast(const Probe& probe, Real value, Real /*unused*/) {
  if (!is_float(probe.input) || is_float(probe.output) || probe.output == Type::kB8) return value;
  if (std::isnan(value)) return 0;
  const bool narrow = size_of(probe.output) < 4;
  const bool has_sign = narrow || is_signed(probe.output);
  const Real limit =
      std::ldexp(1.0L, (narrow ? 32 : 8 * size_of(probe.output)) - (has_sign ? 1 : 0));
  return std::clamp(std::trunc(value), has_sign ? -limit : 0, limit - 1);
}

// Values on and beside the ties of every float type, where rounding twice goes wrong.
Operands cast_inputs(Type type) {
  Reals values = special_values(type);
  const auto add_with_neighbours = [&](Real centre) {
    const Real step = is_float(type) ? spacing(type, centre) : 1;
    for (const Real value : {centre - step, centre - step / 2, centre, centre + step}) {
      values.insert(values.end(), {nearest(type, value), nearest(type, -value)});
    }
  };
  for (const int exponent : {-150, -134, -133, -127, -25, -24, -15, -14, 0,  7,  8,  15, 16,
                             24,   25,   30,   31,   32,  52,  53,  54,  62, 63, 64, 127}) {
    if (!is_float(type) && exponent > 64) continue;
    const Real power = std::ldexp(1.0L, exponent);
    add_with_neighbours(power);
    for (const Type target : {Type::kF16, Type::kBf16, Type::kF32, Type::kF64}) {
      const Real half_step = spacing(target, power) / 2;
      for (const Real tie : {power + half_step, power + 3 * half_step, 2 * power - half_step}) {
        add_with_neighbours(tie);
      }
    }
  }
  Operands operands{values, values};
  for (const Reals& more : {random_bits(type, 2000, 1), uniform(type, -7e4, 7e4, 501, 2)}) {
    operands.append(more, more);
  }
  return operands;
}

TEST(PreludeConvert, EveryPairOfTypesRoundsOnceAndSaturates) {
  expect_exact("cast", reference_cast, cast_inputs);
}

TEST(PreludeConvert, EveryHalfValueSurvivesLoadAndStore) {
  std::vector<char> bytes;
  for (int bits = 0; bits < 65536; ++bits) bytes.insert(bytes.end(), {char(bits), char(bits >> 8)});
  for (const Variant& variant : variants("cast")) {
    if (variant.input != Type::kF16 && variant.input != Type::kBf16) continue;
    if (variant.output != variant.input && variant.output != Type::kF32) continue;
    const Reals expected = decode(variant.input, bytes);
    const Reals actual = decode(variant.output, run(variant, bytes, bytes));
    EXPECT_TRUE(std::equal(actual.begin(), actual.end(), expected.begin(), identical))
        << describe(variant);
  }
}

}  // namespace
}  // namespace brazen::prelude::testing
