#include "ops/checkpoint/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <tuple>

#include "core/interruption.h"

namespace brazen::checkpoints {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBytesBetweenChecks = 16 << 20;

[[noreturn]] void throw_error(const char* caller, const fs::path& path, int error = errno) {
  throw fs::filesystem_error(caller, path, std::error_code(error, std::generic_category()));
}

// The last link may lead to a file that does not exist yet. The caller has ruled out a loop.
fs::path past_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

InputFile::InputFile(fs::path path)
    // Opening a pipe would otherwise wait for its writer.
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status = {};
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) throw_error("load", path_);
  if (!S_ISREG(status.st_mode)) refuse(path_, "it is not a regular file");
  size_ = status.st_size;
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> destination) const {
  for (std::size_t done = 0; done < destination.size();) {
    check_interrupt();
    const ssize_t count = pread(descriptor_.get(), &destination[done],
                                std::min(destination.size() - done, kBytesBetweenChecks),
                                static_cast<off_t>(offset + done));
    if (count == 0) refuse(path_, "it was truncated while it was being read");
    if (count < 0 && errno != EINTR) throw_error("load", path_);
    done += std::max<ssize_t>(count, 0);
  }
}

std::string InputFile::read_text(std::uint64_t offset, std::uint64_t count) const {
  std::string text(std::min(count, size_ - std::min(offset, size_)), '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

Replacement::Replacement(fs::path path) : path_(std::move(path)) {
  struct stat old = {};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || !path_.has_filename())) throw_error("save", path_);
  if (exists && S_ISDIR(old.st_mode)) throw_error("save", path_, EISDIR);
  // A rename would replace a device or a read-only file just as readily.
  if (exists && !S_ISREG(old.st_mode))
    throw ValueError(fmt::format("save: {} is not a regular file", path_.string()));
  if (exists && faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0)
    throw_error("save", path_);

  target_ = past_links(fs::absolute(path_));
  std::random_device entropy;
  partial_ =
      target_.parent_path() / fmt::format(".brazen-{:08x}{:08x}.partial", entropy(), entropy());
  descriptor_ = Descriptor(
      open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666));
  if (descriptor_.get() < 0) throw_error("save", path_);
  if (!exists) return;
  // Only root may give a file away, and some file systems have no owners or modes.
  std::ignore = fchown(descriptor_.get(), static_cast<uid_t>(-1), old.st_gid);
  std::ignore = fchown(descriptor_.get(), old.st_uid, static_cast<gid_t>(-1));
  std::ignore = fchmod(descriptor_.get(), old.st_mode & 0777);
}

Replacement::~Replacement() {
  if (!partial_.empty()) unlink(partial_.c_str());
}

void Replacement::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    check_interrupt();
    const ssize_t count =
        ::write(descriptor_.get(), bytes.data(), std::min(bytes.size(), kBytesBetweenChecks));
    if (count < 0 && errno != EINTR) throw_error("save", path_);
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
}

void Replacement::commit() {
  if (fsync(descriptor_.get()) != 0 || std::rename(partial_.c_str(), target_.c_str()) != 0)
    throw_error("save", path_);
  partial_.clear();
  // The file is in place, so a folder that cannot be read or synced is no reason to fail.
  const Descriptor folder(open(target_.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.get() >= 0) fsync(folder.get());
}

}  // namespace brazen::checkpoints
