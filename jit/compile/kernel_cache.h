// From generated source to loaded code: out of memory if possible, else off the disk, else
// compiled.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/cpu/module.h"

namespace brazen::jit {

// One module for each source, which may #include prelude headers. Equal sources share a module, and
// up to thread_count() compilers run at once. Thread-safe. Throws CompileError.
std::vector<std::shared_ptr<const cpu::Module>> load_modules(std::span<const std::string> sources);

}  // namespace brazen::jit
