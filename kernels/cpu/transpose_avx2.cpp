#include "kernels/cpu/transpose_vectors.h"

namespace brazen::cpu {

TransposeFunction* transpose_avx2() { return transpose_with_vectors<32>; }

}  // namespace brazen::cpu
