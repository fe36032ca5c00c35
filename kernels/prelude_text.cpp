#include "kernels/prelude_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/error.h"

namespace brazen {
namespace {

constexpr std::string_view kPreludeInclude = "#include \"kernels/";

std::string_view text_of(std::string_view path) {
  for (const PreludeFile& file : prelude_files()) {
    if (file.path == path) return file.text;
  }
  throw CompileError(fmt::format("a kernel includes \"{}\", which is not in the prelude", path));
}

void expand(std::string_view text, std::vector<std::string_view>& included, std::string& output) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.starts_with(kPreludeInclude)) {
      std::string_view path = line.substr(line.find('"') + 1);
      path = path.substr(0, path.find('"'));
      if (std::ranges::contains(included, path)) continue;
      included.push_back(path);
      expand(text_of(path), included, output);
    } else if (!line.starts_with("#pragma once")) {
      output.append(line).push_back('\n');
    }
  }
}

}  // namespace

std::string with_prelude(std::string_view source) {
  std::vector<std::string_view> included;
  std::string output;
  expand(source, included, output);
  return output;
}

}  // namespace brazen
