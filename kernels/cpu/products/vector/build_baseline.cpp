#include "kernels/cpu/products/vector/builds.h"
#include "kernels/cpu/products/vector/table.h"

namespace brazen::cpu {

void use_baseline(Routines& routines) { fill_table(routines); }

}  // namespace brazen::cpu
