// Internal: the notation of einsum.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/array.h"

namespace brazen {

// One label for each axis. An ellipsis has become labels that are no letters.
struct Subscripts {
  // Throws ValueError unless the text fits the operands' ranks.
  Subscripts(std::string_view text, std::span<const Array> operands);

  std::vector<std::string> inputs;
  std::string output;
};

}  // namespace brazen
