#include "ops/syntax/tokens.h"

#include <algorithm>
#include <array>

#include "ops/recording.h"

namespace brazen::syntax {
namespace {

constexpr std::array<std::string_view, 23> kLongSymbols = {
    "<<=", ">>=", "<=>", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
    "--",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "::", "->"};

// The name that the text begins with, if any.
std::string_view first_name(std::string_view text) {
  const auto [kind, length] = jit::scan(text);
  return text.substr(0, kind == Token::Kind::name ? length : 0);
}

Token first_token(std::string_view rest, Dialect dialect) {
  using enum Token::Kind;
  const auto [kind, length] = jit::scan(rest);
  if (length == jit::Scanned::kNoEnd) return {symbol, rest.substr(0, 1)};
  if (kind != symbol) return {kind, rest.substr(0, length)};
  if (dialect == Dialect::index) {
    if (rest[0] == '@') return {name, rest.substr(0, 1 + first_name(rest.substr(1)).size())};
    if (rest[0] == '+' || rest[0] == '-') return {symbol, rest.substr(0, 1)};
  }
  const auto* const found = std::ranges::find_if(
      kLongSymbols, [&](std::string_view candidate) { return rest.starts_with(candidate); });
  return {symbol, rest.substr(0, found == kLongSymbols.end() ? 1 : found->size())};
}

std::string_view directive_name(std::string_view line) {
  const std::string_view name =
      first_name(line.substr(std::min(line.find_first_not_of(" \t", 1), line.size())));
  return name.empty() ? line.substr(0, 1) : name;
}

}  // namespace

TooDeep::TooDeep(const char* place)
    : ValueError(Recording::describe(fmt::format(
          "the source nests brackets, operators or statements more than {} deep", kMaxNesting))),
      where(place) {}

std::vector<Token> tokenize(std::string_view source, Dialect dialect) {
  std::vector<Token> tokens;
  tokens.reserve(16);
  std::string_view directive;
  int depth = 0;
  while (!source.empty()) {
    if (source[0] == '\n') directive = {};
    if (source[0] == '#' && directive.empty()) directive = directive_name(source);
    if (std::string_view("([{").contains(source[0]) && ++depth > kMaxNesting) {
      throw TooDeep(source.begin());
    }
    if (std::string_view(")]}").contains(source[0])) depth = std::max(depth - 1, 0);
    const Token token = first_token(source, dialect);
    if (token.kind != Token::Kind::space) tokens.push_back({token.kind, token.text, directive});
    source.remove_prefix(token.text.size());
  }
  tokens.push_back({Token::Kind::end, source});
  return tokens;
}

}  // namespace brazen::syntax
