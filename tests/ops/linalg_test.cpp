#include <gmock/gmock.h>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

auto is_near(const std::vector<double>& expected) { return Pointwise(DoubleNear(1e-14), expected); }

TEST(Linalg, SolvesFactorsAndDifferentiates) {
  const Array a = asarray({4.0, 2.0, 2.0, 5.0}, {2, 2});
  EXPECT_THAT(to_vector<double>(linalg::solve(a, asarray({8.0, 12.0}))), is_near({1, 2}));
  EXPECT_THAT(to_vector<double>(linalg::cholesky(a)), ElementsAre(2, 0, 1, 2));
  EXPECT_THAT(to_vector<double>(grad(linalg::det(a), a)), is_near({5, -2, -2, 4}));
  const auto [u, s, vh] = linalg::svd(a);
  EXPECT_THAT(to_vector<double>(dot(u * s, vh)), is_near({4, 2, 2, 5}));
  EXPECT_DOUBLE_EQ(item<double>(linalg::matrix_norm(a, linalg::NamedNorm::nuclear)),
                   item<double>(trace(a)));
}

TEST(Linalg, ThrowsAtTheCall) { EXPECT_THROW(linalg::inv(ones({3, 3})), LinAlgError); }

}  // namespace
}  // namespace brazen
