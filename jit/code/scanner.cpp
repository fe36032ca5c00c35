#include "jit/code/scanner.h"

#include <fmt/format.h>

#include <algorithm>

namespace brazen::jit {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool starts_with_digit(std::string_view text) { return !text.empty() && is_digit(text[0]); }

bool is_in_word(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '_' || letter == '$' || static_cast<unsigned char>(letter) > 127;
}

std::size_t continuation_length(std::string_view text) {
  if (text.starts_with("\\\r\n")) return 3;
  return text.starts_with("\\\n") ? 2 : 0;
}

// Up to and with the closing character. A line's end closes anything, and is left out.
std::size_t length_in_line(std::string_view text, char closing) {
  const std::size_t escape = closing == '\n' ? 1 : 2;  // A comment has none.
  std::size_t at = 1;
  while (at < text.size() && text[at] != '\n' && text[at] != closing) {
    at += text[at] == '\\' ? std::max(continuation_length(text.substr(at)), escape) : 1;
  }
  return at < text.size() && text[at] != '\n' ? at + 1 : std::min(at, text.size());
}

std::size_t length_through(std::string_view text, std::string_view closing, std::size_t from) {
  const std::size_t found = text.find(closing, from);
  return found == std::string_view::npos ? Scanned::kNoEnd : found + closing.size();
}

std::size_t raw_string_length(std::string_view text, std::size_t quote) {
  const std::size_t open = text.find('(', quote);
  if (open == std::string_view::npos) return Scanned::kNoEnd;
  return length_through(text, fmt::format("){}\"", text.substr(quote + 1, open - quote - 1)), open);
}

// A preprocessing number, except that a sign must be that of an exponent: 0xe+1 is a sum.
std::size_t number_length(std::string_view text) {
  const std::string_view exponents = text.starts_with("0x") || text.starts_with("0X") ? "pP" : "eE";
  std::size_t at = 1;
  for (; at < text.size(); ++at) {
    const bool is_sign = (text[at] == '+' || text[at] == '-') && exponents.contains(text[at - 1]) &&
                         starts_with_digit(text.substr(at + 1));
    if (!is_sign && !is_in_word(text[at]) && text[at] != '.' && text[at] != '\'') break;
  }
  return at;
}

}  // namespace

Scanned scan(std::string_view text) {
  using enum Scanned::Kind;
  if (text.empty()) return {end, 0};
  if (const std::size_t length = continuation_length(text)) return {space, length};
  if (text[0] == '\n') return {space, 1};
  if (const std::size_t length = text.find_first_not_of(" \t\r\f\v"); length != 0)
    return {space, std::min(length, text.size())};
  if (text.starts_with("//")) return {space, length_in_line(text, '\n')};
  if (text.starts_with("/*")) return {space, length_through(text, "*/", 2)};
  if (text[0] == '"' || text[0] == '\'') return {quoted, length_in_line(text, text[0])};
  if (starts_with_digit(text.substr(text[0] == '.' ? 1 : 0))) return {number, number_length(text)};
  if (!is_in_word(text[0])) return {symbol, 1};

  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_in_word));
  if (text.substr(word.size()).starts_with('"') &&
      (word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R")) {
    return {quoted, raw_string_length(text, word.size())};
  }
  return {name, word.size()};
}

}  // namespace brazen::jit
