#include "kernels/cpu/fourier/lane_build.h"

namespace brazen::cpu::fourier {

LaneBuild avx2_build() { return build_with_vectors<32>(); }

}  // namespace brazen::cpu::fourier
