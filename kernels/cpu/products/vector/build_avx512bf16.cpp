#include "kernels/cpu/products/vector/builds.h"
#include "kernels/cpu/products/vector/tiles.h"

namespace brazen::cpu {
namespace {

// vdpbf16ps takes subnormal values as zero, in its operands and in its sums.
struct Bfloat16Pairs {
  using Word = f32;
  static constexpr int kDepth = 2;
  BRAZEN_INLINE static __m512 add(__m512 sums, __m512 left, __m512 right) {
    return _mm512_dpbf16_ps(sums, __m512bh(left), __m512bh(right));
  }
};

}  // namespace

void use_avx512bf16(Routines& routines) {
  routines.bfloat16 = method_of<Bfloat16Pairs, Undecoded<u16>>();
}

}  // namespace brazen::cpu
