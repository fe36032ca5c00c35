// Internal: C++'s arithmetic types and literals as dtypes, on a platform where `long` has 64 bits.
#pragma once

#include <optional>
#include <string_view>

#include "ops/scalar.h"

namespace brazen::syntax {

bool is_keyword(std::string_view word);
// Whether the word is all or part of the name of an arithmetic type.
bool is_type_word(std::string_view word);
// For words that single spaces join. Plain `char` has none, since its sign varies.
std::optional<DType> type_named(std::string_view words);
std::string_view type_name(DType dtype);

// The integer promotions, and the usual arithmetic conversions.
constexpr DType promoted(DType dtype) { return item_size(dtype) < 4 ? DType::int32 : dtype; }
DType usual_type(DType first, DType second);

struct Literal {
  Scalar value;
  DType dtype;
};
// Nothing if it is malformed, out of range or a long double.
std::optional<Literal> parse_literal(std::string_view text);

}  // namespace brazen::syntax
