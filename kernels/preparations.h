// Some kernels are compiled, loaded or planned by a library inside the call that launches them.
// The profiler must not take that for their time, so it watches this count.
#pragma once

#include <cstdint>

namespace brazen {

inline constinit thread_local std::uint32_t preparations = 0;

}  // namespace brazen
