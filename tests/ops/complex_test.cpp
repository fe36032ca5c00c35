#include <gtest/gtest.h>

#include <complex>
#include <vector>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using Value = std::complex<double>;

TEST(Complex, GoesInAndOutAsTheStandardType) {
  const Array z = asarray(std::vector<Value>{{1, 2}, {0, -3}});
  EXPECT_EQ(z.dtype(), DType::complex128);
  EXPECT_EQ(to_vector<Value>(z * Value(0, 1)), (std::vector<Value>{{-2, 1}, {3, 0}}));
  EXPECT_EQ(item<Value>(sum(complex(imag(z), real(z)))), Value(-1, 1));
  EXPECT_THROW(item<double>(sum(z)), TypeError);
}

}  // namespace
}  // namespace brazen
