#include "kernels/cpu/transpose_vectors.h"

namespace brazen::cpu {

TransposeFunction* transpose_avx512() { return transpose_with_vectors<64>; }

}  // namespace brazen::cpu
