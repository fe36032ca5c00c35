#include "kernels/cpu/products/vector/builds.h"
#include "kernels/cpu/products/vector/tiles.h"

namespace brazen::cpu {
namespace {

struct SignedQuads {
  using Word = u32;
  static constexpr int kDepth = 4;
  BRAZEN_INLINE static Words add(Words sums, Words left, Words right) {
    return Words(vdotq_s32(int32x4_t(sums), int8x16_t(left), int8x16_t(right)));
  }
};

}  // namespace

void use_dotprod(Routines& routines) {
  routines.int8 = method_of<SignedQuads, Undecoded<i8>>();
  routines.int4 = method_of<SignedQuads, Int4As<i8>>();
}

}  // namespace brazen::cpu
