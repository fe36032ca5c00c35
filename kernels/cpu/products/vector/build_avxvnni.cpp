#include "kernels/cpu/products/vector/builds.h"
#include "kernels/cpu/products/vector/offset_formats.h"

namespace brazen::cpu {

void use_avxvnni(Routines& routines) { use_vnni(routines); }

}  // namespace brazen::cpu
