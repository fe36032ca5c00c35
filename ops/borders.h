// Padding with an array's own elements.
#pragma once

#include <cstdint>
#include <span>

#include "ops/joining.h"

namespace brazen {

enum class Border : std::uint8_t {
  edge,       // 1 1 | 1 2 3 | 3 3
  reflect,    // 3 2 | 1 2 3 | 2 1
  symmetric,  // 2 1 | 1 2 3 | 3 2
  wrap,       // 2 3 | 1 2 3 | 1 2
};

// One Padding for each axis. A border may be wider than the array.
Array pad(const Operand& x, std::span<const Padding> widths, Border border);

}  // namespace brazen
