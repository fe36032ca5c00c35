// The CUDA C++ for the steps of a loop nest that are not themselves loops. Each function returns
// one or more lines, not indented.
#pragma once

#include <string>

#include "jit/cuda/symbols.h"

namespace brazen::jit {

// `writes` is the condition under which this thread has effects at its position.
std::string print_instruction(CudaSymbols& symbols, int id, const std::string& writes);

// The parts of a reduction, whose terms come from scope `loop`. They are in reductions.cpp.
std::string declare_accumulator(CudaSymbols& symbols, int id, int loop);
std::string add_term(CudaSymbols& symbols, int id, int loop);
std::string end_step(CudaSymbols& symbols, int id, int loop);
std::string finish_accumulator(CudaSymbols& symbols, int id, int loop);
std::string accumulated(const CudaSymbols& symbols, int id);
// The shared memory through which a team combines its results.
int exchange_bytes(const CudaSymbols& symbols, int id, int loop);

}  // namespace brazen::jit
