#include "ops/subscripts.h"

#include <algorithm>
#include <ranges>

#include "ops/recording.h"

namespace brazen {
namespace {

constexpr std::string_view kEllipsis = "...";

bool is_letter(char label) {
  return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z');
}

// They count down to the last axis, since an ellipsis broadcasts from there.
std::string unnamed_labels(std::int64_t count) {
  std::string labels;
  for (; count > 0; --count) labels += static_cast<char>(count);
  return labels;
}

std::string without_ellipsis(std::string term) {
  if (const std::size_t at = term.find(kEllipsis); at != std::string::npos)
    term.erase(at, kEllipsis.size());
  if (!std::ranges::all_of(term, is_letter)) {
    fail<ValueError>("a term can have only letters and one '...', but one has '{}'", term);
  }
  return term;
}

std::string expanded(std::string term, std::int64_t unnamed) {
  const std::size_t at = term.find(kEllipsis);
  return at == std::string::npos ? term
                                 : term.replace(at, kEllipsis.size(), unnamed_labels(unnamed));
}

}  // namespace

Subscripts::Subscripts(std::string_view text, std::span<const Array> operands) {
  std::string all(text);
  std::erase(all, ' ');
  const std::size_t arrow = all.find("->");
  std::string letters;
  std::int64_t most_unnamed = 0;
  // The comma makes an empty text one empty term.
  auto terms = (all.substr(0, arrow) + ",") | std::views::split(',') |
               std::ranges::to<std::vector<std::string>>();
  terms.pop_back();
  if (terms.size() != operands.size()) {
    fail<ValueError>("'{}' names {} operands, but there are {}", text, terms.size(),
                     operands.size());
  }
  for (const auto& [term, operand] : std::views::zip(terms, operands)) {
    const std::string named = without_ellipsis(term);
    const std::int64_t unnamed = operand.ndim() - std::ssize(named);
    if (unnamed < 0 || (unnamed > 0 && !term.contains(kEllipsis))) {
      fail<ValueError>("'{}' does not fit shape {}", term, to_string(operand.shape()));
    }
    inputs.push_back(expanded(term, unnamed));
    letters += named;
    most_unnamed = std::max(most_unnamed, unnamed);
  }
  if (arrow == std::string::npos) {
    std::ranges::sort(letters);
    output = unnamed_labels(most_unnamed);
    std::ranges::copy_if(letters, std::back_inserter(output),
                         [&](char label) { return std::ranges::count(letters, label) == 1; });
    return;
  }
  const std::string term = all.substr(arrow + 2);
  for (const char label : without_ellipsis(term)) {
    if (!letters.contains(label) || std::ranges::count(term, label) > 1) {
      fail<ValueError>("the output's '{}' must be there once, and in an operand too", label);
    }
  }
  if (most_unnamed > 0 && !term.contains(kEllipsis)) {
    fail<ValueError>("the output needs a '...' for the operands' {} unnamed axes", most_unnamed);
  }
  output = expanded(term, most_unnamed);
}

}  // namespace brazen
