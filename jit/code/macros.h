// The names by which a code op's source reaches its arrays, and the `@` macros.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtype.h"
#include "jit/code/tokens.h"

namespace brazen::jit {

// What is fixed when an op is compiled.
struct CodeSignature {
  struct Operand {
    DType dtype;
    int rank;
  };
  std::vector<Operand> arrays;  // the inputs, then the outputs
  int input_count = 0;
  bool has_wide_indices = false;
  bool checks_bounds = false;
};

class Macros {
 public:
  explicit Macros(const CodeSignature& signature);

  // An alias holds for what this and later calls expand. Lines keep their numbers. Throws
  // ValueError, with `label` as the file's name.
  std::string expand(std::string_view source, std::string_view label);

  // The types and ranks, for file scope.
  std::string constants() const;
  // The descriptors, pointers, extents and strides, for the start of the host function.
  std::string variables() const;

 private:
  std::string name_of(int array) const;
  // A 0-d array has one axis of extent 1 here, as it would in Jittor.
  int axis_count(int array) const;
  std::string parameters(bool with_types) const;
  std::string strides() const;
  std::string resolve(std::string_view word) const;

  int expand_macro(const TokenRun& run, int at);
  void expand_alias(const TokenRun& run, int at);
  void expand_element(const TokenRun& run, int at, int array);
  [[noreturn]] void refuse(const Token& token, std::string_view reason) const;

  const CodeSignature& signature_;
  std::map<std::string, int, std::less<>> arrays_;  // by name or alias
  std::string_view label_;
};

}  // namespace brazen::jit
