#include "kernels/cuda/nccl.h"

#include <fmt/format.h>

#include "core/error.h"

namespace brazen::cuda {
namespace {

void require(Status status, std::string_view action, const Gpu& gpu) {
  if (status == kSuccess) return;
  throw DeviceError(fmt::format("NCCL's {} failed on {} with status {}; NCCL_DEBUG=WARN says why",
                                action, to_string(gpu.stream.id()), status));
}

}  // namespace

nccl::Id Communicator::new_id(Gpu& gpu) {
  const Stream::Scope scope(gpu.stream);
  nccl::Id id{};
  require(nccl_library()->ncclGetUniqueId(&id), "start", gpu);
  return id;
}

Communicator::Communicator(Gpu& gpu, const nccl::Id& id, int rank, int world_size) : gpu_(gpu) {
  const Stream::Scope scope(gpu.stream);  // which is how NCCL learns the GPU
  require(api_.ncclCommInitRank(&handle_, world_size, id, rank), "start", gpu);
}

void Communicator::sum(const Buffer& own, Buffer& result, DType dtype) {
  const Stream::Scope scope(gpu_.stream);
  finish(api_.ncclAllReduce(own.data(), result.data(), own.bytes() / item_size(dtype),
                            dtype == DType::float64 ? nccl::kFloat64 : nccl::kFloat32, nccl::kSum,
                            handle_, gpu_.stream.handle()),
         "all_reduce");
}

void Communicator::all_gather(const Buffer& own, Buffer& result) {
  const Stream::Scope scope(gpu_.stream);
  finish(api_.ncclAllGather(own.data(), result.data(), own.bytes(), nccl::kByte, handle_,
                            gpu_.stream.handle()),
         "all_gather");
}

void Communicator::broadcast(const Buffer& own, Buffer& result, int root) {
  const Stream::Scope scope(gpu_.stream);
  finish(api_.ncclBroadcast(own.data(), result.data(), own.bytes(), nccl::kByte, root, handle_,
                            gpu_.stream.handle()),
         "broadcast");
}

void Communicator::finish(Status status, std::string_view op) {
  require(status, op, gpu_);
  gpu_.stream.note_launch({op, detail::recording_site});
}

}  // namespace brazen::cuda
