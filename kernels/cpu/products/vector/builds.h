// One function for each file in this folder. The build compiles a file for the instructions that
// its name ends with, so nothing here may be called before the CPU is known to have them.
#pragma once

#include "kernels/cpu/products/routines.h"

namespace brazen::cpu {

// These fill a whole table. NEON is the baseline of Arm.
void use_baseline(Routines& routines);
void use_avx2(Routines& routines);
void use_avx512(Routines& routines);

// These replace the entries that an extension does better, in a table of their vector width.
void use_avxvnni(Routines& routines);
void use_avx512vnni(Routines& routines);
void use_avx512bf16(Routines& routines);
void use_avx512popcnt(Routines& routines);
void use_dotprod(Routines& routines);

}  // namespace brazen::cpu
