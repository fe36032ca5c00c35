#include "kernels/cpu/fourier/lane_build.h"

namespace brazen::cpu::fourier {

LaneBuild baseline_build() { return build_with_vectors<16>(); }

}  // namespace brazen::cpu::fourier
