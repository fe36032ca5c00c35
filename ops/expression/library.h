// Internal: the functions and constants that a user's source may name. Each is defined once, for
// the translation to primitives and for the compiler alike, so that the two give the same bits.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/op.h"
#include "ops/syntax/types.h"

namespace brazen::expression {

// Its arguments are a, b and c, after conversion to one type F.
struct LibraryFunction {
  enum class Conversion : std::uint8_t {
    usual,     // C++'s usual arithmetic conversions
    floating,  // the same, but integers become the type of literals
    single,    // to float, as for expf
  } conversion;
  int argument_count;
  // An expression whose calls are to ops of the element-wise table. Empty if only the platform's
  // library has the function.
  std::string body;
};

std::optional<LibraryFunction> library_function(std::string_view name);
std::optional<Op> primitive_named(std::string_view name);

// A literal or a constant such as M_PI, where a literal without a suffix should have type `real`.
std::optional<syntax::Literal> number_named(std::string_view text, DType real);

}  // namespace brazen::expression
