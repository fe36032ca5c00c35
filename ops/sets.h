// The distinct elements of an array.
#pragma once

#include <cstdint>
#include <optional>

#include "ops/operand.h"

namespace brazen {

struct UniqueOptions {
  bool indices = false;
  bool inverse = false;
  bool counts = false;
  bool equal_nan = true;               // slices of several elements that have a NaN always differ
  std::optional<std::int64_t> axis{};  // to compare whole slices along it
};

// Those after the first are there if the options ask for them.
struct Unique {
  Array values;
  std::optional<Array> indices{};  // of the first occurrence of each value
  std::optional<Array> inverse{};  // for each element, or each slice, its place in `values`
  std::optional<Array> counts{};
};

// In ascending order, with NaN last; complex numbers and slices compare part by part. It evaluates
// `x`.
Unique unique(const Operand& x, const UniqueOptions& options = {});

}  // namespace brazen
