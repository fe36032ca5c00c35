#include "kernels/cpu/sliding_vectors.h"

namespace brazen::cpu {

SlidingFunction* sliding_sums_avx2() { return slide_with_vectors<32>; }

}  // namespace brazen::cpu
