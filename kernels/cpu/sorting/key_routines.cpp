#include "kernels/cpu/sorting/key_routines.h"

#include "kernels/cpu/isa.h"

namespace brazen::cpu {

const SortRoutines& sort_routines() {
  static const SortRoutines routines = [] {
#ifdef __x86_64__
    if (active_isa() == Isa::avx512) return avx512_sort_routines();
    if (active_isa() == Isa::avx2) return avx2_sort_routines();
#endif
    return baseline_sort_routines();
  }();
  return routines;
}

}  // namespace brazen::cpu
