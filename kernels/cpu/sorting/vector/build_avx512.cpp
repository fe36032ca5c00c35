#include "kernels/cpu/sorting/vector/table.h"

namespace brazen::cpu {

SortRoutines avx512_sort_routines() { return {key_routines<int32_t>(), key_routines<int64_t>()}; }

}  // namespace brazen::cpu
