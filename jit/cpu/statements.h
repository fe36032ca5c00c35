// The C++ for each step of a loop nest that is not itself a loop.
#pragma once

#include <string>

#include "jit/cpu/symbols.h"

namespace brazen::jit {

// One or more lines, not indented. Empty if the step needs no code.
std::string print_step(Symbols& symbols, const Scope& scope, const Step& step);

// Of the element that a load or a store touches in the first lane.
std::string access_address(Symbols& symbols, int id);

// The parts of it that are in reductions.cpp.
std::string begin_reduction(Symbols& symbols, int id);
std::string accumulate(Symbols& symbols, int id);
std::string end_term(int id, const Instruction& reduction);
std::string reduction_result(Symbols& symbols, int id);

}  // namespace brazen::jit
