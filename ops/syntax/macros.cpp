#include "ops/syntax/macros.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ops/syntax/tree.h"

namespace brazen::syntax {
namespace {

// Of all replacements together. This is also what ends a macro that names itself.
constexpr std::size_t kMaxReplacedTokens = 1 << 16;

}  // namespace

Token Macros::take() {
  if (pending_.empty()) throw Unsupported("a macro is not complete");
  const Token token = pending_.back();
  pending_.pop_back();
  return token;
}

// From an opening bracket to its partner, cut at the commas.
std::vector<std::vector<Token>> Macros::take_list() {
  std::vector<std::vector<Token>> items(1);
  take();
  for (int depth = 0;;) {
    const Token token = take();
    if (token.text == "(") ++depth;
    if (token.text == ")" && --depth < 0) return items;
    if (token.text == "," && depth == 0) {
      items.emplace_back();
    } else {
      items.back().push_back(token);
    }
  }
}

void Macros::define(const Token& first) {
  if (first.directive != "define") throw Unsupported("it needs the preprocessor");
  const auto continues = [&] {
    return !pending_.empty() && pending_.back().directive.data() == first.directive.data();
  };
  take();
  if (!continues() || pending_.back().kind != Token::Kind::name) {
    throw Unsupported("a macro has no name");
  }
  const std::string_view name = take().text;
  Macro macro;
  if (continues() && pending_.back().text == "(" && pending_.back().text.begin() == name.end()) {
    macro.parameters = take_list();
  }
  while (continues()) macro.body.emplace_back(take()).directive = {};
  macros_.insert_or_assign(name, std::move(macro));
}

void Macros::replace(const Macro& macro) {
  std::map<std::string_view, std::vector<Token>> arguments;
  if (macro.parameters) {
    const std::vector<std::vector<Token>> given = take_list();
    if (given.size() != macro.parameters->size()) throw Unsupported("a macro has other parameters");
    for (const auto& [parameter, argument] : std::views::zip(*macro.parameters, given)) {
      if (parameter.size() != 1) throw Unsupported("a macro's parameter is not a name");
      arguments[parameter[0].text] = argument;
    }
  }
  for (const Token& token : std::views::reverse(macro.body)) {
    const auto argument = arguments.find(token.text);
    const auto added = argument == arguments.end() ? std::span(&token, 1) : argument->second;
    replaced_ += added.size();
    if (replaced_ > kMaxReplacedTokens) throw Unsupported("its macros expand to too much");
    pending_.append_range(std::views::reverse(added));
  }
}

std::vector<Token> Macros::expand(std::span<const Token> tokens) {
  pending_.assign(tokens.rbegin(), tokens.rend());
  std::vector<Token> expanded;
  while (!pending_.empty()) {
    const Token token = take();
    const auto macro = macros_.find(token.text);
    if (!token.directive.empty()) {
      define(token);
    } else if (macro != macros_.end() &&
               (!macro->second.parameters || pending_.back().text == "(")) {
      replace(macro->second);
    } else {
      expanded.push_back(token);
    }
  }
  return expanded;
}

}  // namespace brazen::syntax
