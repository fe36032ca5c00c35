// The #include lines of a code op's source.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "jit/code/tokens.h"
#include "jit/code/user_headers.h"

namespace brazen::jit {

// Who compiles a text.
enum class Reader : std::uint8_t { cpu, launcher, nvrtc, nvcc };

// Empty if the directive includes nothing.
std::string included_name(const TokenRun& directive);
void erase_directive(Tokens& tokens, const TokenRun& directive);
bool is_toolkit_header(std::string_view name);

// Removes what brazen's prelude stands for, and what the reader does not have.
std::string without_foreign_includes(std::string_view source, std::string_view label, Reader reader,
                                     const UserHeaders& own);

// What a source mentions, in its words and its #include lines.
class Mentions {
 public:
  void add(std::string_view source);

  // The standard headers that Jittor would have included. Each is slow to compile, so only those
  // that are used are.
  std::string standard_includes() const;
  bool has_cuda_half(bool has_half_arrays) const;
  bool has_toolkit_header() const;
  bool has_own_streams() const;
  // What only nvcc can compile, or nothing.
  std::string need_for_nvcc() const;
  bool has(std::string_view word) const { return words_.contains(word); }

 private:
  std::set<std::string, std::less<>> words_;
  std::set<std::string> headers_;
};

}  // namespace brazen::jit
