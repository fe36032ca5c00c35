// What the host code of a user's op asks of a GPU: launches, memory and copies.
#pragma once

#include <map>
#include <string>

#include "kernels/code/prelude/interface.h"
#include "kernels/cuda/gpu.h"

namespace brazen::cuda {

struct UserKernel {
  UserKernel(Stream& stream, std::string name, Handle function);

  std::string name;
  Handle function;
  int most_threads = 0;
  int most_dynamic_bytes = 0;     // of shared memory, on this GPU
  int allowed_dynamic_bytes = 0;  // so far: the driver has to be asked for more
};
using UserKernels = std::map<const user::KernelRecord*, UserKernel>;

// For one run of an op, during which the GPU's context is current.
class UserCalls final : public user::Gpu {
 public:
  UserCalls(cuda::Gpu& gpu, UserKernels& kernels, Origin origin)
      : gpu_(gpu), stream_(gpu.stream), scope_(stream_), kernels_(kernels), origin_(origin) {}

  // Throws ValueError for sizes that the kernel or the GPU cannot take. An empty grid does nothing.
  void launch(const user::KernelRecord& record, const user::LaunchRecord& sizes,
              void** arguments) override;
  // The memory lasts until it is released, which a later op may do.
  void* allocate(user::Memory kind, unsigned long bytes) override;
  void release(void* address) override;
  void copy(void* destination, const void* source, unsigned long bytes) override;
  void fill(void* destination, int byte, unsigned long bytes) override;
  void wait() override { stream_.wait(); }

  // After the op, which may have launched through CUDA's own runtime.
  void finish();

 private:
  cuda::Gpu& gpu_;
  Stream& stream_;
  Stream::Scope scope_;
  UserKernels& kernels_;
  Origin origin_;
};

}  // namespace brazen::cuda
