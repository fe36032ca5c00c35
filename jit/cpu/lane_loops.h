// The innermost loops, which go along a vector axis.
#pragma once

#include "jit/cpu/symbols.h"

namespace brazen::jit {

void write_lane_loop(Symbols& symbols, int scope, SourceText& text);

// The statement that leaves a long phase on an interrupt, or nothing.
std::string watch_for_interrupt(Symbols& symbols);

}  // namespace brazen::jit
