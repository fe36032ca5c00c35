#include "jit/code/hoisting.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace brazen::jit {
namespace {

bool needs_file_scope(const TokenRun& run, const Declaration& declaration) {
  constexpr int kMarks = Declaration::kGlobal | Declaration::kDevice | Declaration::kTemplate;
  return (declaration.marks & kMarks) != 0 ||
         (run.text(declaration.begin) == "namespace" && declaration.body >= 0);
}

// For each token, whether it leaves the body.
std::vector<bool> find_hoisted(const Tokens& tokens, const std::vector<TokenRun>& runs,
                               DeclarationFinder& finder) {
  const TokenRun& run = runs[0];
  std::set<std::string_view> named;  // by what is hoisted, or by a macro
  for (const Token& token : tokens) {
    if (token.directive != 0) named.insert(token.text);
  }
  const std::vector<Declaration> declarations = finder.find(run);
  std::vector<bool> is_hoisted(tokens.size());
  bool is_before_last = false;
  bool has_hoisted_member = false;
  for (const Declaration& declaration : std::views::reverse(declarations)) {
    has_hoisted_member |= needs_file_scope(run, declaration);
    if (declaration.depth != 0) continue;
    const bool must = std::exchange(has_hoisted_member, false);
    is_before_last |= must;
    const bool is_constexpr_function =
        declaration.kind == Declaration::Kind::function && run.text(declaration.begin) != "if" &&
        run.text(declaration.begin) != "else" && (declaration.marks & Declaration::kConstexpr) != 0;
    const auto positions = std::views::iota(declaration.begin, declaration.end);
    const auto declares_named = [&](int at) {
      return run.is_word(at) && named.contains(run.text(at)) &&
             (run.text(at + 1) == "=" || run.text(at + 1) == "[");
    };
    const bool may = declaration.kind == Declaration::Kind::type ||
                     (declaration.is_constant && std::ranges::any_of(positions, declares_named));
    if (must || is_constexpr_function || (may && is_before_last)) {
      for (const int at : positions) named.insert(run.text(at));
      std::fill(is_hoisted.begin() + (&run[declaration.begin] - tokens.data()),
                is_hoisted.begin() + (&run[declaration.end - 1] - tokens.data()) + 1, true);
    }
  }
  return is_hoisted;
}

}  // namespace

Hoisted hoist(std::string_view source, std::string_view label, DeclarationFinder& finder) {
  Tokens tokens = tokenize(source, label);
  const std::vector<TokenRun> runs = TokenRun::of(tokens);
  finder.learn_macros(runs);
  const std::vector<bool> is_hoisted = find_hoisted(tokens, runs, finder);
  Hoisted hoisted;
  for (const auto [at, token] : std::views::enumerate(tokens)) {
    const std::string_view directive = token.directive != 0 ? runs[token.directive].text(1) : "";
    const bool is_in_both = !directive.empty() && directive != "pragma" && directive != "include";
    const bool leaves = is_hoisted[at] || directive == "include";
    Token gap = token;
    erase(gap);
    hoisted.file_scope += (is_in_both || leaves ? token : gap).text;
    hoisted.body += (is_in_both || !leaves ? token : gap).text;
  }
  for (const TokenRun& run : std::span(runs).subspan(1)) {
    if (run.text(1) != "define" && run.text(1) != "undef") continue;
    hoisted.save_macros += fmt::format("#pragma push_macro(\"{}\")\n", run.text(2));
    hoisted.restore_macros += fmt::format("#pragma pop_macro(\"{}\")\n", run.text(2));
  }
  return hoisted;
}

}  // namespace brazen::jit
