#include "kernels/cpu/fourier/lane_build.h"

namespace brazen::cpu::fourier {

LaneBuild avx512_build() { return build_with_vectors<64>(); }

}  // namespace brazen::cpu::fourier
