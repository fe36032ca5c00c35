#include "jit/compile/kernel_cache.h"

#include <pthread.h>

#include "jit/compile/module_loader.h"
#include "kernels/environment.h"

namespace brazen::jit {
namespace {

constexpr std::size_t kLoadedModules = 1024;

ModuleLoader& loader() {
  // Never destroyed: another thread may still be running a kernel when the process exits.
  static ModuleLoader* const instance = [] {
    auto* created =
        new ModuleLoader(Compiler(environment_variable("BRAZEN_CXX"), cpu::active_isa()),
                         DiskCache(default_cache_root()), kLoadedModules);
    const auto unlock = [] { loader().mutex().unlock(); };
    pthread_atfork([] { loader().mutex().lock(); }, unlock, unlock);
    return created;
  }();
  return *instance;
}

}  // namespace

std::vector<ModuleRef> load_modules(std::span<const std::string> sources) {
  if (sources.empty()) return {};  // Needs no compiler.
  return loader().load(sources);
}

}  // namespace brazen::jit
