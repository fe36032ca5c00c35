// A code op's source is the body of a function, where C++ allows no kernel, template or #include.
#pragma once

#include <string>
#include <string_view>

#include "jit/code/declarations.h"

namespace brazen::jit {

// Both keep the source's line numbers.
struct Hoisted {
  std::string file_scope;
  std::string body;
  // Both need the source's directives, so these put its macros back as they were in between.
  std::string save_macros;
  std::string restore_macros;
};

// Moves those out, with the types before them and the constants that they name.
Hoisted hoist(std::string_view source, std::string_view label, DeclarationFinder& finder);

}  // namespace brazen::jit
