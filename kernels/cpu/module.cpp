#include "kernels/cpu/module.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <atomic>

#include "core/error.h"
#include "kernels/cpu/host_table.h"

namespace brazen::cpu {

// RTLD_NOW turns a missing symbol into an error here, instead of an abort in mid-kernel.
Module::Module(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (!handle_) throw CompileError(fmt::format("cannot load a compiled kernel: {}", dlerror()));
  auto* host = static_cast<const prelude::HostTable**>(dlsym(handle_.get(), "brazen_host"));
  // Another Module of the same file shares the variable, and its kernels may be running.
  const prelude::HostTable* unset = nullptr;
  if (host != nullptr) std::atomic_ref(*host).compare_exchange_strong(unset, &host_table());
}

void* Module::symbol(const char* name) const {
  void* address = dlsym(handle_.get(), name);
  if (address == nullptr) {
    throw CompileError(fmt::format("the compiled kernel does not export '{}'", name));
  }
  return address;
}

void Module::Unload::operator()(void* handle) const { dlclose(handle); }

}  // namespace brazen::cpu
