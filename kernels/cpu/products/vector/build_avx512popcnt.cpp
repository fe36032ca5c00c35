#include "kernels/cpu/products/vector/builds.h"
#include "kernels/cpu/products/vector/planes.h"

namespace brazen::cpu {

void use_avx512popcnt(Routines& routines) { routines.multiply_planes = multiply_planes; }

}  // namespace brazen::cpu
