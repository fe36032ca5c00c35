// From what a user wrote to the translation units that are compiled.
#pragma once

#include <string>
#include <vector>

#include "jit/code/includes.h"
#include "jit/code/macros.h"

namespace brazen::jit {

// The name that the compiled host code exports, of type void(const user::Invocation*).
inline constexpr const char* kCodeEntry = "brazen_code";

struct CodeText {
  std::string label;  // in messages, in place of a file's name
  std::string text;
};

// One op's source for one kind of device.
struct CodeSource {
  std::string aliases;  // brazen's own, for a gradient
  CodeText header;
  CodeText body;
  std::vector<std::string> flags;
};

class CodeUnit {
 public:
  // Expands the macros, and throws ValueError for one that is wrong.
  CodeUnit(const CodeSource& source, const CodeSignature& signature);

  // These two read the user's headers. `whole` is what the first gives.
  Mentions mentions() const;
  std::string text_for(Reader reader, const Mentions& whole) const;
  bool has_cuda_half(const Mentions& whole) const { return whole.has_cuda_half(has_half_arrays_); }

 private:
  std::string prelude_for(Reader reader, const Mentions& whole) const;
  std::string with_user_headers() const;

  CodeSource source_;  // expanded
  std::string constants_;
  std::string variables_;
  bool has_half_arrays_;
};

}  // namespace brazen::jit
