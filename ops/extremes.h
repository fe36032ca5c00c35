// Internal: the least and the greatest of some integers, for checks at the call.
#pragma once

#include <utility>

#include "core/array.h"
#include "ops/scalar.h"

namespace brazen {

// Neither is empty. The buffer is on the host, and the array is evaluated.
std::pair<Scalar, Scalar> extremes(const Buffer& values, DType dtype);
std::pair<Scalar, Scalar> extremes(const Array& values);

}  // namespace brazen
