#include "kernels/matrices.h"

#include <fmt/format.h>

#include <array>
#include <string>
#include <utility>

#include "core/error.h"

namespace brazen {

void refuse(const Matrices& matrices, std::int64_t index, Unfit cause) {
  static constexpr std::array kCauses = {"is not finite: it has a NaN or an infinity",
                                         "is singular", "is not positive definite",
                                         "did not converge"};
  const std::string which =
      matrices.count == 1 ? "the matrix" : fmt::format("matrix {} of the batch", index);
  throw LinAlgError(fmt::format("{} {}", which, kCauses.at(std::to_underlying(cause))));
}

}  // namespace brazen
