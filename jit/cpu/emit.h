// Writes a scheduled kernel as C++ on the prelude's vector types. The text is the same for every
// instruction set but for its lane count.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jit/schedule/split.h"

namespace brazen::jit {

// Runs tasks [begin, end) of one phase. Each argument is one 64-bit word.
using PhaseFunction = void (*)(const std::int64_t* arguments, std::int64_t begin, std::int64_t end,
                               void* scratch);

struct Argument {
  enum class Kind : std::uint8_t {
    size,    // the value of Size `id`
    array,   // the address of source `id`
    scalar,  // the bits of node `id`
    status,  // where check_index node `id` reports a bad index
  } kind;
  int id;

  auto operator<=>(const Argument&) const = default;
};

struct EmittedPhase {
  std::string symbol;
  std::vector<Argument> arguments;
  Size task_count;
  Size threads;
  Size scratch_bytes;  // for each thread
};

struct EmittedKernel {
  std::string source;
  std::vector<EmittedPhase> phases;
};

EmittedKernel emit(const Kernel& kernel, const Target& target);

}  // namespace brazen::jit
