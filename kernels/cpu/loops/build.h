// One build of the loops. Its file defines BRAZEN_LOOPS_ISA and BRAZEN_MASK_BYTES.
#pragma once

#include "kernels/cpu/loops/accumulators.h"
#include "kernels/cpu/loops/maps.h"

template <>
// NOLINTNEXTLINE(misc-definitions-in-headers): each file that includes this has other arguments.
void brazen::cpu::add_loops<brazen::cpu::Isa::BRAZEN_LOOPS_ISA, BRAZEN_MASK_BYTES>(
    LoopTable& table) {
  prelude::add_maps(table);
  prelude::add_accumulators(table);
}
