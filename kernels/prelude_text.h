// Generated kernels include the headers in kernels/*/prelude. Their text is embedded at build
// time and pasted in here, so a kernel compiles with no source tree and its cache key covers
// everything that it includes.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace brazen {

struct PreludeFile {
  std::string_view path;  // As written in an #include line.
  std::string_view text;
};

std::span<const PreludeFile> prelude_files();

// Replaces each `#include "kernels/..."` line by that file's text, recursively and once
// for each file, and drops `#pragma once`. Throws CompileError for a file that does not exist.
std::string with_prelude(std::string_view source);

}  // namespace brazen
