// Internal: the system calls behind checkpoints. They throw std::filesystem::filesystem_error.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "core/error.h"

namespace brazen::checkpoints {

// For a file that cannot be loaded because of what is in it.
template <class... Args>
[[noreturn]] void refuse(const std::filesystem::path& path, fmt::format_string<Args...> reason,
                         Args&&... args) {
  throw ValueError(
      fmt::format("load: {}: {}", path.string(), fmt::format(reason, std::forward<Args>(args)...)));
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

// It goes on reading the file that it opened, even if a save replaces that.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  void read(std::uint64_t offset, std::span<std::byte> destination) const;
  // Fewer bytes if the file ends first.
  std::string read_text(std::uint64_t offset, std::uint64_t count) const;

 private:
  std::filesystem::path path_;
  Descriptor descriptor_;
  std::uint64_t size_ = 0;
};

// A hidden file that takes the place of `path` once it is committed, and is otherwise removed. It
// has the old file's permissions, and a symbolic link still leads to it.
class Replacement {
 public:
  explicit Replacement(std::filesystem::path path);
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  void write(std::span<const std::byte> bytes);
  // Returns once the contents and the name are on the disk.
  void commit();

 private:
  std::filesystem::path path_;    // as the caller has it
  std::filesystem::path target_;  // past any links
  std::filesystem::path partial_;
  Descriptor descriptor_;
};

}  // namespace brazen::checkpoints
