// Internal: cuts C++ source into tokens. Any text will do, since a compiler has the last word.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "jit/code/scanner.h"

namespace brazen::syntax {

// Of brackets, operators and statements inside each other, so that recursion is bounded.
inline constexpr int kMaxNesting = 256;

struct TooDeep : ValueError {
  explicit TooDeep(const char* place);
  const char* where;  // in the source
};

// The index expressions of reindex have no types, keywords, ++ or --, and a name may begin with @.
enum class Dialect : std::uint8_t { cpp, index };

struct Token {
  using Kind = jit::Scanned::Kind;
  Kind kind;                     // never a space
  std::string_view text;         // a part of the source
  std::string_view directive{};  // on a preprocessor line: "define", "include" and so on
};

// Without comments, and with an empty token at the end. Throws TooDeep past kMaxNesting.
std::vector<Token> tokenize(std::string_view source, Dialect dialect = Dialect::cpp);

}  // namespace brazen::syntax
