#include "jit/compile/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <memory>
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

// Here and in list_folder, <filesystem> would end the process if an allocation failed.
void remove_tree(const char* root) {
  constexpr int kOpenFolders = 8;
  const auto remove_one = [](const char* path, const struct stat*, int, FTW*) {
    std::remove(path);
    return 0;
  };
  nftw(root, remove_one, kOpenFolders, FTW_DEPTH | FTW_PHYS);
}

}  // namespace

std::vector<FolderEntry> list_folder(const fs::path& folder) {
  std::vector<FolderEntry> entries;
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(opendir(folder.c_str()));
  while (const dirent* found = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = found->d_name;
    FolderEntry entry{folder / name, {}};
    if (name != "." && name != ".." && lstat(entry.path.c_str(), &entry.status) == 0)
      entries.push_back(std::move(entry));
  }
  return entries;
}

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

TemporaryFolder::~TemporaryFolder() { remove_tree(path_.c_str()); }

void TemporaryFolder::remove_abandoned() const {
  for (const auto& [path, status] : list_folder(path_.parent_path())) {
    if (path.filename().native().starts_with(kTemporaryPrefix) && status.st_uid == geteuid() &&
        status.st_mtime < std::time(nullptr) - kSecondsUntilAbandoned) {
      remove_tree(path.c_str());
    }
  }
}

}  // namespace brazen::jit
