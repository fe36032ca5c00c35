// The interpreter's counterpart of emit_for_cpu. It keeps the same loop nest and geometry, but a
// loop over lanes takes a block of them through one step at a time.
#pragma once

#include "jit/emit/emitted.h"
#include "jit/schedule/split.h"

namespace brazen::jit {

// The kernel was scheduled for an interpreted target, and calls no user's function.
EmittedKernel translate_for_interpreter(const Kernel& kernel, const Target& target);

}  // namespace brazen::jit
