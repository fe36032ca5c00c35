#include "jit/code/macros.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/error.h"

namespace brazen::jit {
namespace {

// Where each argument ends: at a comma or at the closing bracket.
std::vector<int> argument_ends(const TokenRun& run, int open) {
  std::vector<int> ends;
  for (int at = open + 1; at < run.partner(open); at = run.after(at)) {
    if (run.text(at) == ",") ends.push_back(at);
  }
  if (run.partner(open) != open + 1) ends.push_back(run.partner(open));
  return ends;
}

bool is_property(std::string_view suffix, int axis_count) {
  for (int axis = 0; axis < axis_count; ++axis) {
    if (suffix == fmt::format("shape{}", axis) || suffix == fmt::format("stride{}", axis))
      return true;
  }
  return suffix == "p" || suffix == "type" || suffix == "dim";
}

}  // namespace

Macros::Macros(const CodeSignature& signature) : signature_(signature) {
  for (int array = 0; array < std::ssize(signature.arrays); ++array)
    arrays_[name_of(array)] = array;
  arrays_["out"] = signature.input_count;
}

std::string Macros::name_of(int array) const {
  const int inputs = signature_.input_count;
  return array < inputs ? fmt::format("in{}", array) : fmt::format("out{}", array - inputs);
}

int Macros::axis_count(int array) const { return std::max(signature_.arrays[array].rank, 1); }

std::string Macros::constants() const {
  std::string text =
      fmt::format("using index_t = {};\n", signature_.has_wide_indices ? "int64" : "int32");
  for (const auto [array, operand] : std::views::enumerate(signature_.arrays)) {
    text += fmt::format("using {0}_type = {1};\n#define {0}_dim {2}\n",
                        name_of(static_cast<int>(array)), name(operand.dtype), operand.rank);
  }
  return text;
}

std::string Macros::variables() const {
  std::string text;
  for (int array = 0; array < std::ssize(signature_.arrays); ++array) {
    const auto [dtype, rank] = signature_.arrays[array];
    text += fmt::format(
        "  brazen::user::Descriptor {0}_descriptor({1}, {2}), *{0} = &{0}_descriptor;\n"
        "  {0}_type* {0}_p = {0}->ptr<{0}_type>();\n",
        name_of(array), array, item_size(dtype));
    for (int axis = 0; axis < axis_count(array); ++axis) {
      text += fmt::format("  index_t {}_shape{} = {};\n", name_of(array), axis,
                          rank == 0 ? "1" : fmt::format("{}->shape[{}]", name_of(array), axis));
    }
  }
  for (const auto& [alias, array] : arrays_) {
    if (alias != name_of(array)) text += fmt::format("  auto* {} = {};\n", alias, name_of(array));
  }
  return fmt::format("{}  {}\n", text, strides());
}

std::string Macros::parameters(bool with_types) const {
  std::vector<std::string> all;
  for (int array = 0; array < std::ssize(signature_.arrays); ++array) {
    const std::string name = name_of(array);
    all.push_back(with_types ? fmt::format("{0}_type* {0}_p", name) : name + "_p");
    for (int axis = 0; axis < axis_count(array); ++axis) {
      all.push_back(fmt::format("{}{}_shape{}", with_types ? "index_t " : "", name, axis));
    }
  }
  return fmt::format("{}", fmt::join(all, ", "));
}

std::string Macros::strides() const {
  std::string text;
  for (int array = 0; array < std::ssize(signature_.arrays); ++array) {
    const int last = axis_count(array) - 1;
    text += fmt::format("const index_t {}_stride{} = 1", name_of(array), last);
    for (int axis = last; axis > 0; --axis) {
      text += fmt::format(", {0}_stride{1} = {0}_stride{2} * {0}_shape{2}", name_of(array),
                          axis - 1, axis);
    }
    text += "; ";
  }
  return text;
}

// From `alias_shape0` to `in0_shape0`. Empty if the word is no property of an array.
std::string Macros::resolve(std::string_view word) const {
  const std::size_t joint = word.rfind('_');
  if (joint == std::string_view::npos) return {};
  const auto found = arrays_.find(word.substr(0, joint));
  if (found == arrays_.end() || !is_property(word.substr(joint + 1), axis_count(found->second)))
    return {};
  return name_of(found->second).append(word.substr(joint));
}

void Macros::refuse(const Token& token, std::string_view reason) const {
  throw ValueError(fmt::format("{}:{}: {}", label_, token.line, reason));
}

void Macros::expand_alias(const TokenRun& run, int at) {
  if (!run.is_word(at + 3) || run.text(at + 4) != "," || run.text(at + 6) != ")")
    refuse(run[at], "@alias takes a new name and an array's, as in @alias(x, in0)");
  const std::string_view alias = run.text(at + 3);
  const auto target = arrays_.find(run.text(at + 5));
  if (target == arrays_.end())
    refuse(run[at], fmt::format("@alias names {}, which is not an array", run.text(at + 5)));
  const auto known = arrays_.emplace(alias, target->second).first;
  if (known->second != target->second && alias == name_of(known->second))
    refuse(run[at], fmt::format("{} cannot be an alias, since it is another array", alias));
  known->second = target->second;
  run.erase(at, at + 7);
}

void Macros::expand_element(const TokenRun& run, int at, int array) {
  const std::vector<int> ends = argument_ends(run, at + 2);
  const int rank = signature_.arrays[array].rank;
  if (std::ssize(ends) != rank && std::ssize(ends) != axis_count(array)) {
    refuse(run[at], fmt::format("@{} needs {} {}, one for each axis, but got {}", run.text(at + 1),
                                rank, rank == 1 ? "index" : "indices", ends.size()));
  }
  const std::string name = name_of(array);
  const std::string_view opening = signature_.checks_bounds ? "brazen::user::checked((" : "(";
  run.erase(at, at + 2);
  run[at + 2].text = fmt::format("{}_p[{}", name, ends.empty() ? "0" : opening);
  if (ends.empty()) run[at + 3].text = "]";
  for (int axis = 0; axis < std::ssize(ends); ++axis) {
    std::string& text = run[ends[axis]].text = ")";
    if (signature_.checks_bounds) {
      text += fmt::format(", {}_shape{}, {}, \"{}\", {}, __FILE__, __LINE__)", name, axis,
                          run.text(at - 1) == "&", run.text(at + 1), axis);
    }
    const bool is_last = axis + 1 == std::ssize(ends);
    text += is_last ? "]" : fmt::format(" * {}_stride{} + {}", name, axis, opening);
  }
}

// Returns where to go on.
int Macros::expand_macro(const TokenRun& run, int at) {
  const std::string_view word = run.text(at + 1);
  std::string plain = resolve(word);
  if (word == "ARGS_DEF" || word == "ARGS") plain = parameters(word == "ARGS_DEF");
  if (word == "PRECALC") plain = strides();
  if (!plain.empty()) {
    run.erase(at, at + 1);
    run[at + 1].text = plain;
    return at + 2;
  }
  const auto array = arrays_.find(word);
  if (array == arrays_.end() && word != "alias") {
    refuse(run[at], fmt::format("unknown name @{}; there are @alias, @ARGS, @ARGS_DEF, @PRECALC "
                                "and the arrays {}",
                                word, fmt::join(std::views::keys(arrays_), ", ")));
  }
  if (run.text(at + 2) != "(" || run.text(run.partner(at + 2)) != ")")
    refuse(run[at], fmt::format("@{} needs its arguments in parentheses", word));
  if (word == "alias") {
    expand_alias(run, at);
    return at + 7;
  }
  expand_element(run, at, array->second);
  return at + 3;
}

std::string Macros::expand(std::string_view source, std::string_view label) {
  label_ = label;
  Tokens tokens = tokenize(source, label);
  const std::vector<TokenRun> runs = TokenRun::of(tokens);
  // In the order of the text, since an alias holds from where it is made.
  std::vector<int> next(runs.size());
  for (const Token& token : tokens) {
    const TokenRun& run = runs[token.directive];
    int& at = next[token.directive];
    if (at == run.size() || &run[at] != &token) continue;
    if (token.directive != 0 && run.text(1) == "include") continue;
    if (run.text(at) == "@") {
      at = expand_macro(run, at);
      continue;
    }
    if (std::string property = resolve(run.text(at)); run.is_word(at) && !property.empty())
      run[at].text = std::move(property);
    ++at;
  }
  return join(tokens);
}

}  // namespace brazen::jit
