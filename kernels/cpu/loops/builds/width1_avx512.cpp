#define BRAZEN_LOOPS_ISA avx512
#define BRAZEN_MASK_BYTES 1
#include "kernels/cpu/loops/build.h"
