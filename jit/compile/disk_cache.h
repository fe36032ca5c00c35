// Keeps compiled kernels between runs, shared by any number of processes without a lock.
//
// An entry is the file <root>/kernels-v1/<key>: a shared object, a cubin or another entry's key,
// then a checksum of the key and the object, which the loader ignores. Entries appear by rename and
// never change. Since they run as code, one counts only if no other user could have written it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "jit/compile/digest.h"

namespace brazen::jit {

// BRAZEN_CACHE_DIR, else $XDG_CACHE_HOME/brazen, else ~/.cache/brazen. Empty if none is set.
std::filesystem::path default_cache_root();

class DiskCache {
 public:
  static constexpr std::size_t kDefaultCapacity = std::size_t{256} << 20;

  explicit DiskCache(std::filesystem::path root, std::size_t capacity = kDefaultCapacity);

  // The file to load, or nothing if the entry is missing, damaged or not to be trusted.
  std::optional<std::filesystem::path> find(Digest key) const;

  // Returns the entry's file. Throws std::runtime_error if the folder is unsafe or unwritable.
  std::filesystem::path store(Digest key, std::string_view object) const;

  // Whether the folder has been made, and can be trusted.
  bool is_in_use() const;

  struct Usage {
    std::uintmax_t bytes = 0;
    bool is_writable = true;
  };
  // These throw std::runtime_error if the folder is unsafe. The second returns the bytes removed.
  Usage usage() const;
  std::uintmax_t clear() const;

 private:
  std::filesystem::path trusted_folder() const;
  void trim(const std::filesystem::path& folder, const std::filesystem::path& spared) const;

  std::filesystem::path root_;
  std::size_t capacity_;
};

}  // namespace brazen::jit
