// Writes a scheduled kernel as CUDA C++. The text is the same for every architecture.
#pragma once

#include "jit/emit/emitted.h"
#include "jit/schedule/split.h"

namespace brazen::jit {

EmittedKernel emit_for_cuda(const Kernel& kernel, const Target& target);

}  // namespace brazen::jit
