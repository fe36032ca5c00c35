// C++ source as tokens that can be edited in place. Their texts, joined, are the source again, so
// an edit that leaves the spaces alone keeps the user's line numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace brazen::jit {

// Of brackets, and so of everything that is parsed by recursion.
inline constexpr int kDeepestNesting = 256;

struct Token {
  // A comment is a space, and a symbol is one character.
  enum class Kind : std::uint8_t { space, word, literal, symbol } kind;
  std::string text;
  int line;
  int directive;  // which preprocessor line it is in, counted from 1; else 0
};
using Tokens = std::vector<Token>;

// Throws ValueError, with `label` as the file's name, for a comment or raw string with no end and
// for nesting past the limit.
Tokens tokenize(std::string_view source, std::string_view label);
std::string join(const Tokens& tokens);

// Removes all of a token but its line breaks.
void erase(Token& token);

// The tokens of one directive, or of all the text outside directives, without the spaces.
class TokenRun {
 public:
  // The first is the text outside directives.
  static std::vector<TokenRun> of(Tokens& tokens);

  int size() const { return static_cast<int>(tokens_.size()); }
  Token& operator[](int at) const { return *tokens_[at]; }
  // As it was before any edit, and empty out of range.
  std::string_view text(int at) const {
    return at >= 0 && at < size() ? std::string_view(texts_[at]) : std::string_view();
  }
  bool is_word(int at) const { return !text(at).empty() && tokens_[at]->kind == Token::Kind::word; }
  // Whether the symbols from `at` spell this.
  bool spells(int at, std::string_view symbols) const;
  bool opens(int at) const { return text(at) == "(" || text(at) == "[" || text(at) == "{"; }
  // The other one of a pair of brackets. If there is none, size() or -1.
  int partner(int at) const { return partners_[at]; }
  // The token after this one, or after its brackets.
  int after(int at) const { return (opens(at) ? partner(at) : at) + 1; }
  void erase(int begin, int end) const;

 private:
  void add(Token& token, std::vector<int>& open);

  std::vector<Token*> tokens_;
  std::vector<std::string> texts_;
  std::vector<int> partners_;
};

}  // namespace brazen::jit
