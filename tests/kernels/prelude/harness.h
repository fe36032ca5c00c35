// Runs probes and compares them with scalar references.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/kernels/prelude/probe.h"

namespace brazen::prelude::testing {

// Holds every value of every element type exactly.
using Real = long double;
using Reals = std::vector<Real>;

struct Variant : Probe {
  std::string isa;
  int lanes;
};

// Every build of an operation that this CPU can run.
std::vector<Variant> variants(std::string_view name);
std::string describe(const Variant& variant);

int size_of(Type type);
bool is_float(Type type);
bool is_signed(Type type);

// The distance between neighbouring floats at `value`.
Real spacing(Type type, Real value);
// Rounds to a float type, or wraps a whole number to an integer type.
Real nearest(Type type, Real value);
// Equal with the same sign, or both NaN.
bool identical(Real a, Real b);

std::vector<char> encode(Type type, const Reals& values);
Reals decode(Type type, const std::vector<char>& bytes);
std::vector<char> run(const Variant& variant, const std::vector<char>& a,
                      const std::vector<char>& b);

// Zeros, small numbers, limits, and for floats subnormals, infinities and NaN.
Reals special_values(Type type);
Reals random_bits(Type type, int count, int seed);
Reals uniform(Type type, Real low, Real high, int count, int seed);

struct Operands {
  Reals a;
  Reals b;
  void append(const Reals& more_a, const Reals& more_b);
};
// Every pair of special values, then random pairs.
Operands awkward_pairs(Type type);

using Reference = std::function<Real(const Probe& probe, Real a, Real b)>;
// Expects every variant to give the reference, rounded or wrapped to the output type.
void expect_exact(std::string_view name, const Reference& reference,
                  const std::function<Operands(Type)>& operands_for = awkward_pairs,
                  bool integers_only = false);

}  // namespace brazen::prelude::testing
