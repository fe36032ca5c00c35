// Internal: cuts C++ source into tokens. Any text will do, since a compiler has the last word.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace brazen::syntax {

// Of brackets, operators and statements inside each other, so that recursion is bounded.
inline constexpr int kMaxNesting = 256;

struct Token {
  enum class Kind : std::uint8_t { name, number, quoted, symbol, end } kind;
  std::string_view text;         // a part of the source
  std::string_view directive{};  // on a preprocessor line: "define", "include" and so on
};

// Without comments, and with an empty token at the end. Throws ValueError past kMaxNesting.
std::vector<Token> tokenize(std::string_view source);

[[noreturn]] void refuse_nesting();

}  // namespace brazen::syntax
