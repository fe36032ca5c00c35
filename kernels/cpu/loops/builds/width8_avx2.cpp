#define BRAZEN_LOOPS_ISA avx2
#define BRAZEN_MASK_BYTES 8
#include "kernels/cpu/loops/build.h"
