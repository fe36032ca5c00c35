// The #include lines of a code op's source.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace brazen::jit {

// Who compiles a text.
enum class Reader : std::uint8_t { cpu, launcher, nvrtc, nvcc };

// Removes what brazen's prelude stands for, and what the reader does not have.
std::string without_foreign_includes(std::string_view source, std::string_view label,
                                     Reader reader);

// The user's own headers: those that an absolute path or a -I flag leads to.
class UserHeaders {
 public:
  explicit UserHeaders(const std::vector<std::string>& flags);

  // The source with the text of each in place of its first #include.
  std::string paste(std::string_view source, std::string_view label,
                    const std::filesystem::path& folder = {}, int depth = 0);

 private:
  std::filesystem::path find(std::string_view name, const std::filesystem::path& beside) const;

  std::vector<std::filesystem::path> folders_;
  std::set<std::filesystem::path> pasted_;
};

// What a source mentions, in its words and its #include lines.
class Mentions {
 public:
  void add(std::string_view source);

  // The standard headers that Jittor would have included. Each is slow to compile, so only those
  // that are used are.
  std::string standard_includes() const;
  bool has_cuda_half(bool has_half_arrays) const;
  bool has_toolkit_header() const;
  // What only nvcc can compile, or nothing.
  std::string need_for_nvcc() const;
  bool has(std::string_view word) const { return words_.contains(word); }

 private:
  std::set<std::string, std::less<>> words_;
  std::set<std::string> headers_;
};

}  // namespace brazen::jit
