#include "jit/code/tokens.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"

namespace brazen::jit {
namespace {

using Kind = Token::Kind;
constexpr std::size_t kNoEnd = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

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
  std::size_t at = 1;
  while (at < text.size() && text[at] != '\n' && text[at] != closing) {
    at += text[at] == '\\' ? std::max<std::size_t>(continuation_length(text.substr(at)), 2) : 1;
  }
  return at < text.size() && text[at] != '\n' ? at + 1 : std::min(at, text.size());
}

std::size_t length_through(std::string_view text, std::string_view closing, std::size_t from) {
  const std::size_t found = text.find(closing, from);
  return found == kNoEnd ? kNoEnd : found + closing.size();
}

std::size_t raw_string_length(std::string_view text, std::size_t quote) {
  const std::size_t open = text.find('(', quote);
  if (open == kNoEnd) return kNoEnd;
  return length_through(text, fmt::format("){}\"", text.substr(quote + 1, open - quote - 1)), open);
}

// The kind and length of the first token.
std::pair<Kind, std::size_t> scan(std::string_view text) {
  if (const std::size_t length = continuation_length(text)) return {Kind::space, length};
  if (text[0] == '\n') return {Kind::space, 1};
  if (const std::size_t length = text.find_first_not_of(" \t\r\f\v"); length != 0)
    return {Kind::space, std::min(length, text.size())};
  if (text.starts_with("//")) return {Kind::space, length_in_line(text, '\n')};
  if (text.starts_with("/*")) return {Kind::space, length_through(text, "*/", 2)};
  if (text[0] == '"' || text[0] == '\'') return {Kind::literal, length_in_line(text, text[0])};
  if (!is_in_word(text[0])) return {Kind::symbol, 1};

  const bool is_number = is_digit(text[0]);
  std::size_t length = 1;
  while (length < text.size() && (is_in_word(text[length]) ||
                                  (is_number && (text[length] == '.' || text[length] == '\'')))) {
    ++length;
  }
  const std::string_view word = text.substr(0, length);
  if (text.substr(length).starts_with('"') &&
      (word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R")) {
    return {Kind::literal, raw_string_length(text, length)};
  }
  return {is_number ? Kind::literal : Kind::word, length};
}

bool is_one_of(const Token& token, std::string_view symbols) {
  return token.kind == Kind::symbol && token.text.size() == 1 && symbols.contains(token.text[0]);
}

}  // namespace

Tokens tokenize(std::string_view source, std::string_view label) {
  Tokens tokens;
  int line = 1;
  int directives = 0;
  int text_depth = 0;
  int directive_depth = 0;
  bool is_in_directive = false;
  bool is_line_start = true;
  while (!source.empty()) {
    const auto [kind, length] = scan(source);
    if (length == kNoEnd) {
      throw ValueError(fmt::format("{}:{}: a {} has no end", label, line,
                                   kind == Kind::space ? "comment" : "raw string"));
    }
    if (source[0] == '#' && is_line_start) {
      is_in_directive = true;
      directive_depth = 0;
      ++directives;
    }
    if (source[0] == '\n') is_in_directive = false;
    is_line_start = source[0] == '\n' || (is_line_start && kind == Kind::space);
    const Token& token = tokens.emplace_back(kind, std::string(source.substr(0, length)), line,
                                             is_in_directive ? directives : 0);
    int& depth = is_in_directive ? directive_depth : text_depth;
    if (is_one_of(token, ")]}")) depth = std::max(depth - 1, 0);
    if (is_one_of(token, "([{") && ++depth > kDeepestNesting) {
      throw ValueError(fmt::format("{}:{}: brackets are nested more than {} deep", label, line,
                                   kDeepestNesting));
    }
    line += static_cast<int>(std::ranges::count(token.text, '\n'));
    source.remove_prefix(length);
  }
  return tokens;
}

std::string join(const Tokens& tokens) {
  std::string text;
  for (const Token& token : tokens) text += token.text;
  return text;
}

void erase(Token& token) {
  std::erase_if(token.text, [](char letter) { return letter != '\n'; });
}

std::vector<TokenRun> TokenRun::of(Tokens& tokens) {
  std::vector<TokenRun> runs(1);
  std::vector<int> open_in_text;
  std::vector<int> open_in_directive;
  const auto leave_unclosed = [](TokenRun& run, std::vector<int>& open) {
    for (const int at : open) run.partners_[at] = run.size();
    open.clear();
  };
  int directive = 0;
  for (Token& token : tokens) {
    if (token.kind == Kind::space) continue;
    if (token.directive == 0) {
      runs[0].add(token, open_in_text);
      continue;
    }
    if (token.directive != directive) {
      leave_unclosed(runs.back(), open_in_directive);
      runs.emplace_back();
      directive = token.directive;
    }
    runs.back().add(token, open_in_directive);
  }
  leave_unclosed(runs.back(), open_in_directive);
  leave_unclosed(runs[0], open_in_text);
  return runs;
}

void TokenRun::add(Token& token, std::vector<int>& open) {
  const int at = size();
  tokens_.push_back(&token);
  texts_.push_back(token.text);
  partners_.push_back(-1);
  if (is_one_of(token, "([{")) open.push_back(at);
  if (is_one_of(token, ")]}") && !open.empty()) {
    partners_[at] = open.back();
    partners_[open.back()] = at;
    open.pop_back();
  }
}

bool TokenRun::spells(int at, std::string_view symbols) const {
  return std::ranges::all_of(symbols,
                             [&](char symbol) { return text(at++) == std::string{symbol}; });
}

void TokenRun::erase(int begin, int end) const {
  for (int at = begin; at < std::min(end, size()); ++at) jit::erase(*tokens_[at]);
}

}  // namespace brazen::jit
