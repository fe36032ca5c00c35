#include "jit/compile/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <system_error>

namespace brazen::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = "brazen-scratch-";
constexpr std::time_t kSecondsUntilAbandoned = 3600;

// Returns 0 or an errno value.
int write_and_close(int descriptor, std::string_view contents) {
  int error = 0;
  while (!contents.empty() && error == 0) {
    const ssize_t written = write(descriptor, contents.data(), contents.size());
    if (written >= 0) {
      contents.remove_prefix(written);
    } else if (errno != EINTR) {
      error = errno;
    }
  }
  return close(descriptor) != 0 && error == 0 ? errno : error;
}

[[noreturn]] void throw_write_error(int error, const fs::path& path) {
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

std::optional<std::string> read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  // A string stream would swallow bad_alloc, and give part of the file.
  std::string contents;
  for (char piece[16384]; file.read(piece, sizeof piece).gcount() > 0;)
    contents.append(piece, file.gcount());
  return contents;
}

std::string fingerprint(const fs::path& path) {
  return fs::canonical(path).string() + '\n' + std::to_string(fs::file_size(path)) + ' ' +
         std::to_string(fs::last_write_time(path).time_since_epoch().count());
}

void write_file_atomically(const fs::path& path, std::string_view contents) {
  std::string partial = path.string() + ".XXXXXX";
  const int descriptor = mkostemp(partial.data(), O_CLOEXEC);
  if (descriptor < 0) throw_write_error(errno, path);
  int error = write_and_close(descriptor, contents);
  if (error == 0 && std::rename(partial.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) {
    unlink(partial.c_str());
    throw_write_error(error, path);
  }
}

TemporaryFolder::TemporaryFolder(const std::string& preferred) {
  const std::string parents[] = {preferred, "/tmp", "/var/tmp"};
  for (const std::string& parent : parents) {
    if (parent.empty()) continue;
    std::string name = (fs::absolute(parent) / kTemporaryPrefix).string() + "XXXXXX";
    if (mkdtemp(name.data()) != nullptr) {
      path_ = name;
      return;
    }
  }
  throw std::system_error(errno, std::generic_category(),
                          "cannot make a temporary folder (set TMPDIR to a writable one)");
}

TemporaryFolder::~TemporaryFolder() try {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
} catch (const std::bad_alloc&) {
  return;  // It is left to remove_abandoned.
}

void TemporaryFolder::remove_abandoned() const {
  std::error_code ignored;
  for (fs::directory_iterator entry(path_.parent_path(), ignored); entry != fs::end(entry);
       entry.increment(ignored)) {
    struct stat status = {};
    if (entry->path().filename().native().starts_with(kTemporaryPrefix) &&
        lstat(entry->path().c_str(), &status) == 0 && status.st_uid == geteuid() &&
        status.st_mtime < std::time(nullptr) - kSecondsUntilAbandoned) {
      fs::remove_all(entry->path(), ignored);
    }
  }
}

}  // namespace brazen::jit
