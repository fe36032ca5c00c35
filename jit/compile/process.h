// Finds and runs programs. No shell is involved, so no character in a path means anything special.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/waiting.h"

namespace brazen::jit {

// The absolute path of an executable file: `name` itself if it has a slash, else the first on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

// Entries of the form NAME=value.
std::vector<std::string> copy_of_environment();

// Runs the program arguments[0] to its end, with both of its output streams going to the file
// `log`. Returns how it failed, as in "exited with status 1", or nothing if it succeeded. At the
// limit, or before throwing Interrupted, it kills the program and all that the program started.
std::optional<std::string> run_program(
    std::vector<std::string> arguments, const std::filesystem::path& log,
    Seconds limit = std::chrono::minutes(10),
    std::vector<std::string> environment = copy_of_environment());

}  // namespace brazen::jit
