// A code op's compiler flags, and the headers that they or an absolute path lead to.
#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace brazen::jit {

// One word for each flag, with absolute paths, and -I for every folder of headers.
std::vector<std::string> normal_flags(std::span<const std::string> flags);

class UserHeaders {
 public:
  // With `pastes_once`, the result has the text of every header, but may not be fit to compile.
  explicit UserHeaders(const std::vector<std::string>& flags, bool pastes_once = false);

  // The source with each header's text in place of its #include. Throws CompileError if they are
  // too many.
  std::string paste(std::string_view source, std::string_view label);
  bool has(std::string_view name) const { return !find(name, {}).empty(); }

 private:
  std::filesystem::path find(std::string_view name, const std::filesystem::path& beside) const;
  // `path` is empty for the op's own text. It `is_certain` if no #if can leave it out.
  std::string paste(std::string_view source, std::string_view label,
                    const std::filesystem::path& path, bool is_certain);
  std::string text_of(const std::filesystem::path& path, bool is_certain);

  bool pastes_once_;
  std::vector<std::filesystem::path> folders_;
  std::set<std::filesystem::path> open_;
  std::set<std::filesystem::path> finished_;  // another #include of these would add nothing
  std::size_t pasted_bytes_ = 0;
};

}  // namespace brazen::jit
