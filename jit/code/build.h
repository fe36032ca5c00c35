// Compiles a code op, or finds it in the disk cache.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/device.h"
#include "jit/code/unit.h"
#include "kernels/code/prelude/interface.h"
#include "kernels/cuda/user_calls.h"
#include "kernels/module.h"

namespace brazen::jit {

struct CompiledCode {
  ModuleRef host;
  void (*entry)(const user::Invocation*) = nullptr;
  ModuleRef device{};  // of a source that was split
  cuda::UserKernels kernels{};
};

// Throws CompileError with the compiler's message.
CompiledCode build(const CodeUnit& unit, const std::vector<std::string>& flags, DeviceId device);

}  // namespace brazen::jit
