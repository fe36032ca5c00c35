// What an emitter makes of a scheduled kernel.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "jit/ir/size.h"

namespace brazen::jit {

// Each is passed as one 64-bit word, or as its low half.
struct Argument {
  enum class Kind : std::uint8_t {
    size,       // the value of Size `id`
    array,      // the address of source `id`
    scalar,     // the bits of node `id`
    status,     // where check_index node `id` reports a bad index
    interrupt,  // the address of interrupt_flag()
  } kind;
  int id;

  auto operator<=>(const Argument&) const = default;
};

struct InterpretedPhase;

struct EmittedPhase {
  std::string symbol{};
  std::vector<Argument> arguments;
  Size task_count;     // on a GPU, blocks
  Size threads;        // on a GPU, of each block
  Size scratch_bytes;  // for each thread
  bool may_overwrite_inputs = true;
  std::shared_ptr<const InterpretedPhase> program{};  // in place of a symbol
};

struct EmittedKernel {
  std::string source;
  std::vector<EmittedPhase> phases;
};

}  // namespace brazen::jit
