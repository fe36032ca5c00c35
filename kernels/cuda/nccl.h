// Collectives between GPUs, by NCCL.
#pragma once

#include "core/buffer.h"
#include "core/dtype.h"
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/nccl_api.h"

namespace brazen::cuda {

// Null if the library is missing, or if BRAZEN_NCCL is "none".
const nccl::Api* nccl_library();

// One rank's end, which lasts as long as the process. Its calls are queued on the GPU's stream, and
// throw DeviceError if NCCL refuses them.
class Communicator {
 public:
  static nccl::Id new_id(Gpu& gpu);
  // Returns once every rank has called it.
  Communicator(Gpu& gpu, const nccl::Id& id, int rank, int world_size);

  DeviceId device() const { return gpu_.stream.id(); }

  // Of float32 or float64.
  void sum(const Buffer& own, Buffer& result, DType dtype);
  void all_gather(const Buffer& own, Buffer& result);
  void broadcast(const Buffer& own, Buffer& result, int root);

 private:
  void finish(Status status, std::string_view op);

  const nccl::Api& api_ = *nccl_library();
  Gpu& gpu_;
  Handle handle_ = nullptr;
};

}  // namespace brazen::cuda
