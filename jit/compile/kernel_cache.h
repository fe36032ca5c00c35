// From generated source to loaded code: out of memory if possible, else off the disk, else
// compiled.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/device.h"
#include "kernels/module.h"

namespace brazen::jit {

class ModuleLoader;
ModuleLoader& host_loader();

// Whether the CPU's module for this source can be had without a compiler.
bool is_cached(const std::string& source);

// One module for each source, which may #include prelude headers. Equal sources share a module, and
// up to thread_count() compilers run at once. Thread-safe. Throws CompileError.
std::vector<ModuleRef> load_modules(std::span<const std::string> sources, DeviceId device = {});

}  // namespace brazen::jit
