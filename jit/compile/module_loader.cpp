#include "jit/compile/module_loader.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

#include "core/error.h"
#include "core/log.h"
#include "core/stats.h"
#include "jit/compile/files.h"
#include "kernels/cpu/parallel.h"
#include "kernels/prelude_text.h"

namespace brazen::jit {
namespace {

ModuleRef load_from_temporary_file(const Toolchain& toolchain, Digest key,
                                   std::string_view object) try {
  const TemporaryFolder folder;
  // dlopen takes a name that it has seen for the same object, so the name must tell them apart.
  const std::filesystem::path path = folder.path() / key.hex();
  write_file_atomically(path, object);
  return toolchain.load(path);
} catch (const std::system_error& error) {
  throw CompileError(fmt::format("cannot load a compiled kernel: {}", error.what()));
}

}  // namespace

ModuleLoader::ModuleLoader(std::unique_ptr<const Toolchain> toolchain, DiskCache disk,
                           std::size_t capacity)
    : toolchain_(std::move(toolchain)), disk_(std::move(disk)), capacity_(capacity) {}

std::vector<ModuleRef> ModuleLoader::load(std::span<const std::string> sources) {
  std::vector<ModuleRef> modules(sources.size());
  std::vector<Digest> keys(sources.size());
  std::map<Digest, std::size_t> first_index;
  std::vector<std::size_t> missing;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    keys[index] = Digest::of(sources[index]);
    if (!first_index.emplace(keys[index], index).second) continue;
    modules[index] = recall(keys[index]);
    if (!modules[index]) missing.push_back(index);
  }

  cpu::parallel_for(std::ssize(missing), cpu::thread_count(), [&](int64_t begin, int64_t end, int) {
    for (const std::size_t index : std::span(missing).subspan(begin, end - begin)) {
      modules[index] = load_or_compile(sources[index]);
      remember(keys[index], modules[index]);
    }
  });

  for (std::size_t index = 0; index < sources.size(); ++index) {
    modules[index] = modules[first_index[keys[index]]];
  }
  return modules;
}

ModuleRef ModuleLoader::recall(Digest key) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  found->second.last_use = ++clock_;
  return found->second.module;
}

void ModuleLoader::remember(Digest key, const ModuleRef& module) {
  ModuleRef evicted;  // Declared first, so that it unloads after the lock is released.
  const std::scoped_lock lock(mutex_);
  entries_.try_emplace(key, Entry{module, ++clock_});
  if (entries_.size() <= capacity_) return;
  // A scan costs little beside the load that came before it.
  const auto oldest = std::ranges::min_element(
      entries_, {}, [](const auto& entry) { return entry.second.last_use; });
  evicted = std::move(oldest->second.module);
  entries_.erase(oldest);
}

ModuleRef ModuleLoader::load_or_compile(std::string_view source) {
  const std::string text = with_prelude(source);
  const Digest key = Digest::of(toolchain_->identity() + text);
  if (const auto path = disk_.find(key)) {
    try {
      auto module = toolchain_->load(*path);
      logger().debug("loaded kernel {} from the disk cache", key.hex());
      return module;
    } catch (const CompileError& error) {
      logger().debug("{}", error.what());  // Another process may have trimmed it just now.
    }
  }

  const auto start = std::chrono::steady_clock::now();
  const std::string object = toolchain_->compile(text);
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  ++counters.kernels_compiled;
  logger().debug("compiled kernel {} in {:.0f} ms", key.hex(), taken.count());
  return store_and_load(key, object);
}

ModuleRef ModuleLoader::store_and_load(Digest key, std::string_view object) {
  try {
    return toolchain_->load(disk_.store(key, object));
  } catch (const MemoryError&) {
    throw;
  } catch (const std::runtime_error& error) {
    // If the object is at fault and not the cache, this throws too and nothing is logged.
    ModuleRef module = load_from_temporary_file(*toolchain_, key, object);
    if (!has_warned_.test_and_set()) {
      logger().warn(
          "compiled kernels will not be kept ({}); set BRAZEN_CACHE_DIR to a private folder",
          error.what());
    }
    return module;
  }
}

}  // namespace brazen::jit
