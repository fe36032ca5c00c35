#include "ops/expression/source.h"

#include <algorithm>
#include <array>

namespace brazen::expression {
namespace {

constexpr auto kQualifiers =
    std::to_array<std::string_view>({"__device__", "__host__", "__forceinline__", "__inline__"});
constexpr auto kSuppliedHeaders = std::to_array<std::string_view>(
    {"cmath", "math", "cstdint", "stdint", "cfloat", "float", "climits", "cstdlib", "algorithm"});

}  // namespace

bool is_ignored(const std::vector<syntax::Token>& tokens, std::size_t place) {
  const syntax::Token& token = tokens[place];
  if (token.directive.empty() || token.directive == "define") {
    return std::ranges::contains(kQualifiers, token.text);
  }
  // The tokens of one line share the directive's own text.
  while (place > 0 && tokens[place - 1].directive.data() == token.directive.data()) --place;
  const auto word = [&](std::size_t offset) {
    return tokens[std::min(place + offset, tokens.size() - 1)].text;
  };
  if (token.directive == "pragma") return word(2) == "once" || word(2) == "unroll";
  return token.directive == "include" && word(2) == "<" &&
         std::ranges::contains(kSuppliedHeaders, word(3));
}

}  // namespace brazen::expression
