// Where one token of C++ source ends. Every tokenizer is built on this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace brazen::jit {

struct Scanned {
  // The length of a comment or raw string that is never closed.
  static constexpr std::size_t kNoEnd = std::string_view::npos;

  // Comments and continuations are spaces. A line break and a symbol are one character each.
  enum class Kind : std::uint8_t { space, name, number, quoted, symbol, end } kind;
  std::size_t length;
};

// The first token, which is `end` for an empty text.
Scanned scan(std::string_view text);

}  // namespace brazen::jit
