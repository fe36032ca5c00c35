// Writes a scheduled kernel as C++ on the prelude's vector types. The text is the same for every
// instruction set but for its lane count.
#pragma once

#include <cstdint>

#include "jit/emit/emitted.h"
#include "jit/schedule/split.h"

namespace brazen::jit {

// Runs tasks [begin, end) of one phase. Each argument is one 64-bit word.
using PhaseFunction = void (*)(const std::int64_t* arguments, std::int64_t begin, std::int64_t end,
                               void* scratch);

EmittedKernel emit_for_cpu(const Kernel& kernel, const Target& target);

}  // namespace brazen::jit
