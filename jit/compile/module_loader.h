// Finds, compiles and loads modules, with its toolchain, folder and bound given from outside.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jit/compile/digest.h"
#include "jit/compile/disk_cache.h"
#include "jit/compile/toolchain.h"

namespace brazen::jit {

// Thread-safe.
class ModuleLoader {
 public:
  // Keeps the `capacity` most recently requested modules loaded.
  ModuleLoader(std::unique_ptr<const Toolchain> toolchain, DiskCache disk, std::size_t capacity);

  // Compiles whatever it must, on every core.
  std::vector<ModuleRef> load(std::span<const std::string> sources);

  // From memory or from disk, or null.
  ModuleRef find(const std::string& source);
  // One object for sources that can share a file.
  std::string compile(std::span<const std::string> sources) const;
  // Loads that object, and lets `find` give it for each of the sources.
  ModuleRef keep(std::span<const std::string> sources, std::string_view object);

  bool has_compiler() const { return !toolchain_->identity().empty(); }
  const DiskCache& disk() const { return disk_; }

 private:
  struct Entry {
    ModuleRef module;
    std::uint64_t last_use = 0;
  };
  // Of the entries on disk that name a source's object. The object's own key follows its contents,
  // since dlopen takes a name that it has seen for the same library.
  struct Keys {
    Digest exact;
    Digest for_any_compiler;
  };

  Keys keys_of(std::string_view source) const;
  ModuleRef recall(Digest key);
  void remember(Digest key, const ModuleRef& module);
  ModuleRef load_named_by(Digest key) const;
  ModuleRef compile_or_borrow(const std::string& source);
  ModuleRef store_and_load(std::span<const std::string> sources, std::string_view object);

  const std::unique_ptr<const Toolchain> toolchain_;
  const DiskCache disk_;
  const std::size_t capacity_;
  const std::string temporary_root_;

  std::map<Digest, Entry> entries_;  // By the source as given, before the prelude is pasted in.
  std::uint64_t clock_ = 0;
};

}  // namespace brazen::jit
