// Finds the declarations in CUDA source, as far as that is possible without knowing any types.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "jit/code/tokens.h"

namespace brazen::jit {

struct Declaration {
  enum class Kind : std::uint8_t {
    function,  // with a body. In a function, `for (...) {...}` looks the same
    type,      // or an alias, an assertion or a call of a macro: it is at home on either side
    variable,  // or a prototype, or a statement
  };
  // What its specifiers say.
  enum Mark : std::uint8_t { kGlobal = 1, kDevice = 2, kHost = 4, kConstexpr = 8, kTemplate = 16 };

  Kind kind = Kind::variable;
  int begin = 0;
  int end = 0;
  int parameters = -1;  // the opening parenthesis, if it has one
  int body = -1;        // the opening brace
  int marks = 0;
  int depth = 0;  // of namespaces and classes around it
  bool is_member = false;
  bool is_constant = false;  // `const`, and made of literals and other constants
};

// One for all of an op's texts, since a macro of one may be used in the next.
class DeclarationFinder {
 public:
  void learn_macros(const std::vector<TokenRun>& runs);
  // Of a run from `begin`, with members after their classes.
  std::vector<Declaration> find(const TokenRun& run, int begin = 0);

 private:
  int marks_of(std::string_view word) const;
  void find_between(const TokenRun& run, Declaration outer, int end, std::vector<Declaration>& all);
  int read_one(const TokenRun& run, Declaration found, int end, std::vector<Declaration>& all);
  bool is_known_early(std::string_view word) const;
  bool note_constant(const TokenRun& run, const Declaration& variable);

  struct Macro {
    int marks = 0;
    bool is_declaration = false;
    bool reads_arrays = false;
  };
  std::map<std::string, Macro, std::less<>> macros_;
  std::set<std::string, std::less<>> constants_;
};

// Where the replacement of a #define begins; size() for any other directive.
int replacement_of(const TokenRun& directive);

// The position after the template arguments or parameters that open at `at`.
int after_angles(const TokenRun& run, int at);

}  // namespace brazen::jit
