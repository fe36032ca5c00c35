// What stands behind load_modules(), with its toolchain, folder and bound given from outside.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "jit/compile/digest.h"
#include "jit/compile/disk_cache.h"
#include "jit/compile/toolchain.h"

namespace brazen::jit {

class ModuleLoader {
 public:
  // Keeps the `capacity` most recently requested modules loaded.
  ModuleLoader(std::unique_ptr<const Toolchain> toolchain, DiskCache disk, std::size_t capacity);

  std::vector<ModuleRef> load(std::span<const std::string> sources);

  // To hold across fork(). It is never held while compiling, loading or unloading.
  std::mutex& mutex() { return mutex_; }

 private:
  struct Entry {
    ModuleRef module;
    std::uint64_t last_use = 0;
  };

  ModuleRef recall(Digest key);
  void remember(Digest key, const ModuleRef& module);
  ModuleRef load_or_compile(std::string_view source);
  ModuleRef store_and_load(Digest key, std::string_view object);

  const std::unique_ptr<const Toolchain> toolchain_;
  const DiskCache disk_;
  const std::size_t capacity_;
  std::atomic_flag has_warned_;

  std::mutex mutex_;
  std::map<Digest, Entry> entries_;  // By the source as given, before the prelude is pasted in.
  std::uint64_t clock_ = 0;
};

}  // namespace brazen::jit
