// The host's side of `kernel<<<...>>>(...)`.
//
// In the host's copy of the source each kernel is a stub that calls launch(), so the host compiler
// deduces templates and converts arguments. Every stub that it has instantiated is listed when the
// library is loaded, which tells NVRTC what to instantiate.
#pragma once

#include <typeinfo>

#include "kernels/code/prelude/host.h"

// NOLINTBEGIN(*-reserved-identifier, *-explicit-*)
#define __global__
#define __device__
#define __host__
#define __shared__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))

struct dim3 {
  unsigned x, y, z;

  // Any numbers will do, so that a braced grid does not narrow. One that does not fit stays too
  // large for a launch.
  template <class X = int, class Y = int, class Z = int, class = decltype(X() < 0)>
  constexpr dim3(X x = 1, Y y = 1, Z z = 1) : x(fitted(x)), y(fitted(y)), z(fitted(z)) {}

 private:
  static constexpr unsigned fitted(double size) {
    return size >= 0 && size < ~0U ? static_cast<unsigned>(size) : ~0U;
  }
};
// NOLINTEND(*-reserved-identifier, *-explicit-*)

using cudaStream_t = struct CUstream_st*;

namespace brazen::user {

inline const KernelRecord* kernel_list;

// Lasts for the expression of one launch, whose arguments may launch too.
class Configuration {
 public:
  Configuration(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t /*stream*/ = nullptr)
      : sizes_{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes} {
    innermost = this;
  }
  ~Configuration() { innermost = outer_; }
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;

  static const LaunchRecord& current() {
    if (innermost == nullptr) fail(Message() >> "a kernel was called without <<<grid, block>>>");
    return innermost->sizes_;
  }

 private:
  static inline const Configuration* innermost;

  LaunchRecord sizes_;
  const Configuration* outer_ = innermost;
};

struct ListedKernel : KernelRecord {
  ListedKernel(const std::type_info& local, const std::type_info& function)
      : KernelRecord{local.name(), function.name(), kernel_list} {
    kernel_list = this;
  }
};

template <class Local, class... Parameters>
inline const ListedKernel kKernel{typeid(Local), typeid(void (*)(Parameters...))};

template <class Local, class... Parameters>
void launch(const Parameters&... arguments) {
  const void* addresses[] = {&arguments..., nullptr};  // NOLINT(*-avoid-c-arrays)
  invocation->gpu->launch(kKernel<Local, Parameters...>, Configuration::current(),
                          const_cast<void**>(addresses));
}

}  // namespace brazen::user

extern "C" [[gnu::visibility("default"), gnu::used]] inline const brazen::user::KernelRecord*
brazen_kernels() {
  return brazen::user::kernel_list;
}
