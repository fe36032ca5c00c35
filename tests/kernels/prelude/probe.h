// The tests see the prelude through probes: one function for each operation and element type, built
// for each instruction set and lane count. The tests themselves are built once, for any CPU.
#pragma once

#include "kernels/cpu/prelude/scalar.h"

namespace brazen::prelude::testing {

enum class Type : u8 { kB8, kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64, kF16, kBf16, kF32, kF64 };

struct Probe {
  const char* name;
  Type input;
  Type output;
  // Handles one vector. Unary operations ignore `b`.
  void (*run)(const void* a, const void* b, void* result, int live);
};

using AddProbe = void (*)(const Probe& probe);

}  // namespace brazen::prelude::testing
