#include "kernels/cpu/sliding_vectors.h"

namespace brazen::cpu {

SlidingFunction* sliding_sums_avx512() { return slide_with_vectors<64>; }

}  // namespace brazen::cpu
