// The file operations that the compiler driver and the disk cache share. What they create is
// private to the user whatever the umask, since it will be run as code.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/environment.h"

namespace brazen::jit {

std::optional<std::string> read_file(const std::filesystem::path& path);

struct FolderEntry {
  std::filesystem::path path;
  struct stat status;  // of a link itself
};
// Without those that another process deletes meanwhile. Empty if the folder cannot be read.
std::vector<FolderEntry> list_folder(const std::filesystem::path& folder);

// The file's real path, size and time, which change when it is replaced.
std::string fingerprint(const std::filesystem::path& path);

// Readers see the old file or the whole new one, never a part. Throws std::system_error.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

// A new folder under `preferred`, /tmp or /var/tmp, removed with its contents on destruction.
class TemporaryFolder {
 public:
  // Throws std::system_error.
  explicit TemporaryFolder(const std::string& preferred = environment_variable("TMPDIR"));
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  // Removes the others beside it that killed processes have left.
  void remove_abandoned() const;

 private:
  std::filesystem::path path_;
};

}  // namespace brazen::jit
