#include "jit/code/user_headers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "jit/code/includes.h"
#include "jit/compile/digest.h"
#include "jit/compile/files.h"

namespace brazen::jit {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::size_t kDeepestInclusion = 200;  // as GCC's
constexpr std::size_t kMostPastedBytes = 32 << 20;

constexpr std::array kFlagsWithValues = {"-I"sv, "-isystem"sv, "-iquote"sv, "-L"sv,
                                         "-D"sv, "-U"sv,       "-l"sv};

}  // namespace

std::vector<std::string> normal_flags(std::span<const std::string> flags) {
  std::vector<std::string> normal;
  for (std::size_t at = 0; at < flags.size(); ++at) {
    std::string flag = flags[at];
    if (flag.starts_with("-include") || flag.starts_with("-imacros"))
      throw ValueError(
          fmt::format("the flag {} is not supported; #include the file in the header", flag));
    if (std::ranges::contains(kFlagsWithValues, flag) && at + 1 < flags.size()) flag += flags[++at];
    for (const std::string_view name : std::span(kFlagsWithValues).first(4)) {
      if (flag.starts_with(name) && flag != name)
        flag = (name == "-L" ? "-L" : "-I") + fs::absolute(flag.substr(name.size())).string();
    }
    // The prelude needs C++17, in which older programs compile too.
    if (!flag.ends_with("-std=c++11") && !flag.ends_with("-std=c++14")) normal.push_back(flag);
  }
  return normal;
}

UserHeaders::UserHeaders(const std::vector<std::string>& flags, bool pastes_once)
    : pastes_once_(pastes_once) {
  for (const std::string& flag : flags) {
    if (flag.starts_with("-I")) folders_.emplace_back(flag.substr(2));
  }
}

fs::path UserHeaders::find(std::string_view name, const fs::path& beside) const {
  if (name.empty() || is_toolkit_header(name)) return {};
  std::vector<fs::path> candidates = {beside / name};
  for (const fs::path& folder : folders_) candidates.push_back(folder / name);
  std::error_code ignored;
  for (const fs::path& path : candidates) {
    if (path.is_absolute() && fs::is_regular_file(path, ignored))
      return fs::canonical(path, ignored);
  }
  return {};
}

std::string UserHeaders::paste(std::string_view source, std::string_view label) {
  return paste(source, label, {}, true);
}

// NOLINTBEGIN(misc-no-recursion): up to kDeepestInclusion.
std::string UserHeaders::text_of(const fs::path& path, bool is_certain) {
  if (finished_.contains(path) || !open_.insert(path).second) return {};
  const std::string source = read_file(path).value_or("");
  pasted_bytes_ += source.size();
  if (open_.size() > kDeepestInclusion || (pasted_bytes_ > kMostPastedBytes && !pastes_once_))
    throw CompileError(
        fmt::format("{}: the headers are too many or nested too deep", path.native()));
  if (pastes_once_) finished_.insert(path);
  const std::string text = paste(source, path.native(), path, is_certain);
  open_.erase(path);
  return text;
}

std::string UserHeaders::paste(std::string_view source, std::string_view label,
                               const fs::path& path, bool is_certain) {
  Tokens tokens = tokenize(source, label);
  const std::vector<TokenRun> runs = TokenRun::of(tokens);
  const auto directives = std::span(runs).subspan(1);
  const bool has_guard = !path.empty() && directives.size() > 2 &&
                         directives[0].text(1) == "ifndef" && directives[1].text(1) == "define" &&
                         directives[0].text(2) == directives[1].text(2);
  bool has_pragma = false;
  int conditions = has_guard ? -1 : 0;
  for (const TokenRun& run : directives) {
    conditions += run.text(1).starts_with("if") ? 1 : (run.text(1) == "endif" ? -1 : 0);
    has_pragma |= run.text(1) == "pragma" && run.text(2) == "once";
    const fs::path header = find(included_name(run), path.parent_path());
    if (header.empty()) continue;
    erase_directive(tokens, run);
    run[0].text = fmt::format("{}\n#line {} {:?}", text_of(header, is_certain && conditions <= 0),
                              run[0].line + 1, label);
  }
  if (path.empty()) return join(tokens);
  if (is_certain && (has_guard || has_pragma)) finished_.insert(path);
  std::string text = fmt::format("#line 1 {:?}\n{}\n", label, join(tokens));
  if (!has_pragma) return text;
  return fmt::format("#ifndef BRAZEN_{0}\n#define BRAZEN_{0}\n{1}#endif", Digest::of(label).hex(),
                     text);
}
// NOLINTEND(misc-no-recursion)

}  // namespace brazen::jit
