#include "jit/compile/kernel_cache.h"

#include <array>
#include <mutex>

#include "jit/compile/compiler.h"
#include "jit/compile/cuda_compiler.h"
#include "jit/compile/module_loader.h"
#include "kernels/environment.h"
#include "kernels/preparations.h"

namespace brazen::jit {
namespace {

constexpr std::size_t kLoadedModules = 1024;

ModuleLoader& cuda_loader(cuda::Gpu& gpu) {
  static constinit std::mutex mutex;
  static constinit std::array<ModuleLoader*, DeviceId::kMaxGpus> instances{};
  const std::lock_guard lock(mutex);
  ModuleLoader*& instance = instances[gpu.stream.id().index()];
  if (instance == nullptr) {
    instance = new ModuleLoader(std::make_unique<CudaCompiler>(gpu),
                                DiskCache(default_cache_root()), kLoadedModules);
  }
  return *instance;
}

}  // namespace

// No loader is destroyed: another thread may still be running a kernel when the process exits.
ModuleLoader& host_loader() {
  static auto* const instance = new ModuleLoader(
      std::make_unique<Compiler>(environment_variable("BRAZEN_CXX"), cpu::active_isa()),
      DiskCache(default_cache_root()), kLoadedModules);
  return *instance;
}

bool is_cached(const std::string& source) { return host_loader().find(source) != nullptr; }

std::vector<ModuleRef> load_modules(std::span<const std::string> sources, DeviceId device) {
  if (sources.empty()) return {};  // Needs no compiler.
  ++preparations;
  return (device.is_cuda() ? cuda_loader(cuda::gpu(device)) : host_loader()).load(sources);
}

}  // namespace brazen::jit
