// Makes two copies of CUDA source: one for NVRTC, which takes no host code, and one for the host's
// compiler, which takes no device code. Lines keep their numbers.
#pragma once

#include <string>
#include <string_view>

#include "jit/code/declarations.h"

namespace brazen::jit {

// Without the host's functions and variables.
std::string device_copy(std::string_view source, std::string_view label, DeclarationFinder& finder);

// Kernels become stubs, and launches become calls of them; see kernels/code/prelude/launches.h.
// Throws ValueError for a launch that is not well formed.
std::string host_copy(std::string_view source, std::string_view label, DeclarationFinder& finder);

}  // namespace brazen::jit
