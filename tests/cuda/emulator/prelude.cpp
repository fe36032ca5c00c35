// Puts the CUDA prelude and the shim in front of the compiler's warnings and the linter.
#include "tests/cuda/emulator/shim.h"
// The shim comes first.
#include "kernels/cuda/prelude/products.h"
#include "kernels/cuda/prelude/sorting.h"
