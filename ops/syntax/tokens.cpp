#include "ops/syntax/tokens.h"

#include <algorithm>
#include <array>

#include "ops/recording.h"

namespace brazen::syntax {
namespace {

constexpr std::array<std::string_view, 23> kLongSymbols = {
    "<<=", ">>=", "<=>", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
    "--",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "::", "->"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

// Up to a newline that no backslash continues.
std::size_t line_length(std::string_view rest) {
  std::size_t end = rest.find('\n');
  while (end != std::string_view::npos && rest.substr(0, end).ends_with('\\')) {
    end = rest.find('\n', end + 1);
  }
  return std::min(end, rest.size());
}

std::size_t blank_length(std::string_view rest) {
  if (rest.starts_with("//")) return line_length(rest);
  if (rest.starts_with("\\\n")) return 2;
  if (rest.starts_with("/*")) {
    const std::size_t end = rest.find("*/", 2);
    return end == std::string_view::npos ? 0 : end + 2;
  }
  return std::string_view(" \t\n\r\f\v").contains(rest[0]) ? 1 : 0;
}

std::size_t word_length(std::string_view rest, bool is_number) {
  std::size_t length = 1;
  for (; length < rest.size(); ++length) {
    const char c = rest[length];
    const bool is_exponent_sign =
        (c == '+' || c == '-') && std::string_view("eEpP").contains(rest[length - 1]);
    const bool is_of_number = c == '.' || c == '\'' || is_exponent_sign;
    if (!is_letter(c) && !is_digit(c) && !(is_number && is_of_number)) break;
  }
  return length;
}

std::size_t quoted_length(std::string_view rest) {
  std::size_t length = 1;
  while (length < rest.size() && rest[length] != rest[0]) length += rest[length] == '\\' ? 2 : 1;
  return length + 1;
}

Token first_token(std::string_view rest) {
  using enum Token::Kind;
  if (is_letter(rest[0])) return {name, rest.substr(0, word_length(rest, false))};
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return {number, rest.substr(0, word_length(rest, true))};
  }
  if (rest[0] == '"' || rest[0] == '\'') return {quoted, rest.substr(0, quoted_length(rest))};
  const auto* const found = std::ranges::find_if(
      kLongSymbols, [&](std::string_view candidate) { return rest.starts_with(candidate); });
  return {symbol, rest.substr(0, found == kLongSymbols.end() ? 1 : found->size())};
}

std::string_view directive_name(std::string_view line) {
  const std::size_t start = line.find_first_not_of(" \t", 1);
  const bool has_name = start != std::string_view::npos && is_letter(line[start]);
  return has_name ? first_token(line.substr(start)).text : line.substr(0, 1);
}

}  // namespace

void refuse_nesting() {
  fail<ValueError>("the source nests brackets, operators or statements more than {} deep",
                   kMaxNesting);
}

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  std::string_view directive;
  int depth = 0;
  while (!source.empty()) {
    if (source[0] == '\n') directive = {};
    if (const std::size_t blank = blank_length(source); blank != 0) {
      source.remove_prefix(blank);
      continue;
    }
    if (source[0] == '#' && directive.empty()) directive = directive_name(source);
    if (std::string_view("([{").contains(source[0]) && ++depth > kMaxNesting) refuse_nesting();
    if (std::string_view(")]}").contains(source[0])) depth = std::max(depth - 1, 0);
    Token& token = tokens.emplace_back(first_token(source));
    token.directive = directive;
    source.remove_prefix(token.text.size());
  }
  tokens.push_back({Token::Kind::end, source});
  return tokens;
}

}  // namespace brazen::syntax
