// What a user's scalar C++ calls.
#pragma once

#include "kernels/common/prelude/user_code.h"
#include "kernels/cuda/prelude/arithmetic.h"

#define BRAZEN_SCALAR_FUNCTION BRAZEN_INLINE
#define BRAZEN_PRIMITIVE(name) brazen::prelude::name
#define BRAZEN_INFINITY brazen::prelude::highest<float>()
#define BRAZEN_NAN brazen::prelude::bit_cast<float>(0x7fc00000U)

#if defined(__CUDACC_RTC__)
#define BRAZEN_PLATFORM_MATHS(name, F, ...) ::name(__VA_ARGS__)
#else
#define BRAZEN_PLATFORM_MATHS(name, F, ...) F(__builtin_##name(__VA_ARGS__))
#endif

namespace brazen::prelude {

// The ops that are CUDA's own, which a qualified name would not find otherwise.
// clang-format off
using ::floor, ::ceil, ::trunc, ::sqrt, ::exp, ::exp2, ::expm1, ::sinh, ::cosh, ::tanh, ::log, ::log2,
    ::log10, ::log1p, ::asinh, ::atanh, ::sin, ::cos, ::asin, ::acos, ::atan, ::erf, ::copysign,
    ::hypot, ::atan2, ::lgamma;
// clang-format on

}  // namespace brazen::prelude
