#include "kernels/cpu/transpose.h"

#include "kernels/cpu/transpose_vectors.h"

namespace brazen::cpu {

TransposeFunction* transpose_for([[maybe_unused]] Isa isa) {
#ifdef __x86_64__
  if (isa == Isa::avx512) return transpose_avx512();
  if (isa == Isa::avx2) return transpose_avx2();
#endif
  return transpose_with_vectors<16>;
}

void transpose(void* destination, int64_t destination_stride, const void* source,
               int64_t source_stride, int64_t rows, int64_t columns, int element_bytes) {
  static TransposeFunction* const function = transpose_for(active_isa());
  function(destination, destination_stride, source, source_stride, rows, columns, element_bytes);
}

}  // namespace brazen::cpu
