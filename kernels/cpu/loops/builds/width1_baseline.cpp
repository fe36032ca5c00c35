#define BRAZEN_LOOPS_ISA baseline
#define BRAZEN_MASK_BYTES 1
#include "kernels/cpu/loops/build.h"
