// Element-wise ops that users write as scalar C++. See docs/elementwise.md.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ops/operand.h"

namespace brazen {

struct ElementwiseOptions {
  // By argument: its gradient, in terms of the arguments, the result `out` and its gradient `dout`.
  std::map<std::string, std::string> grad{};
  std::optional<DType> dtype{};  // of the result
  std::string header{};          // functions and constants for all the expressions
};

// An op that fuses with its neighbours as a built-in one does. Copies are cheap, and any number of
// threads may call one.
//
//   const Elementwise softplus("x > 20 ? x : log1p(exp(x))", "x",
//                              {.grad = {{"x", "dout / (1 + exp(-x))"}}});
//   const Array y = softplus(x);
class Elementwise {
 public:
  static constexpr std::size_t kMaxArguments = 10;

  // `arguments` are names between commas, each of which may have a C++ type: "x, y, int n". Those
  // without one are promoted together. Throws ValueError.
  Elementwise(std::string expression, std::string_view arguments, ElementwiseOptions options = {},
              Site site = Site::here());

  // Throws CompileError if the source is not valid for these dtypes on this device.
  Array operator()(std::span<const Operand> operands) const;
  template <class... Rest>
  Array operator()(const Operand& first, const Rest&... rest) const {
    const std::array operands = {first, Operand(rest)...};
    return (*this)(std::span<const Operand>(operands));
  }

  std::vector<std::string> argument_names() const;

 private:
  struct Definition;
  std::shared_ptr<Definition> definition_;
};

}  // namespace brazen
