// Internal: as much of the preprocessor as plain #define lines need.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ops/syntax/tokens.h"

namespace brazen::syntax {

class Macros {
 public:
  // The tokens without their definitions, which later calls still know, and with macros replaced.
  // Throws Unsupported for any other directive, and for a macro that names itself.
  std::vector<Token> expand(std::span<const Token> tokens);

 private:
  struct Macro {
    std::optional<std::vector<std::vector<Token>>> parameters;
    std::vector<Token> body;
  };

  Token take();
  std::vector<std::vector<Token>> take_list();
  void define(const Token& first);
  void replace(const Macro& macro);

  std::map<std::string_view, Macro> macros_;
  std::vector<Token> pending_;  // the next one is last
  std::size_t replaced_ = 0;
};

}  // namespace brazen::syntax
