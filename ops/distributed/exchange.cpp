#include "ops/distributed/exchange.h"

#include <algorithm>
#include <functional>

#include "core/log.h"
#include "kernels/cuda/nccl.h"
#include "kernels/devices.h"
#include "ops/gradients.h"
#include "ops/host.h"
#include "ops/recording.h"
#include "ops/room.h"

namespace brazen::distributed {
namespace {

// Whether the work succeeds on every rank.
bool succeeds_everywhere(const std::function<bool()>& work) {
  std::uint8_t has_succeeded = 0;
  try {
    has_succeeded = work() ? 1 : 0;
  } catch (const DeviceError& error) {
    logger().warn("{}", error.what());
  }
  return !std::ranges::contains(gather_on_host<std::uint8_t>({&has_succeeded, 1}), 0);
}

// NCCL refuses two ranks on one GPU, for one thing.
cuda::Communicator* open_communicator() {
  cuda::Gpu* gpu = nullptr;
  cuda::nccl::Id id{};
  cuda::Communicator* opened = nullptr;
  const auto prepare = [&] {
    gpu = &cuda::gpu(DeviceId::cuda(flags().device_id));
    if (cuda::nccl_library() == nullptr) return false;
    if (rank() == 0) id = cuda::Communicator::new_id(*gpu);
    return true;
  };
  const auto connect = [&] {
    transport().broadcast(std::as_writable_bytes(std::span(id.bytes)), 0);
    opened = new cuda::Communicator(*gpu, id, rank(), world_size());
    return true;
  };
  if (succeeds_everywhere(prepare) && succeeds_everywhere(connect)) return opened;
  if (rank() == 0) logger().warn("without NCCL, collectives on GPUs go by way of the hosts");
  return nullptr;
}

std::span<std::byte> bytes_of(const Buffer& buffer) {
  return {static_cast<std::byte*>(buffer.data()), buffer.bytes()};
}

}  // namespace

Exchange::Exchange(std::span<const Call> agreed) {
  if (!std::ranges::all_of(agreed, &Call::is_on_gpu)) return;
  static cuda::Communicator* const opened = open_communicator();
  communicator_ = opened;
}

template <class OnGpu, class OnHost>
Array Exchange::run(const Array& x, const Shape& shape, const OnGpu& on_gpu,
                    const OnHost& on_host) const {
  const std::int64_t bytes = checked_byte_count(shape, item_size(x.dtype()));
  BufferRef result = std::make_shared<Buffer>();
  if (bytes != 0) {
    const DeviceId place = communicator_ != nullptr ? communicator_->device() : DeviceId::cpu();
    const Array snapshot = detach(x);
    sync({&snapshot, 1}, Wait::no);
    const BufferRef own = making_room([&] { return transfer(snapshot.node()->value, place); });
    result = making_room([&] { return std::make_shared<Buffer>(device(place), bytes); });
    communicator_ != nullptr ? on_gpu(*own, *result) : on_host(bytes_of(*own), bytes_of(*result));
  }
  NodeRef node =
      make_stored_node(x.dtype(), shape, making_room([&] { return transfer(result, x.device()); }));
  node->device = x.device();
  node->is_placed = x.node()->is_placed;
  return Array(std::move(node));
}

Array Exchange::sum(const Array& x) const {
  return run(
      x, x.shape(),
      [&](const Buffer& own, Buffer& result) { communicator_->sum(own, result, x.dtype()); },
      [&](auto own, auto result) { transport().sum(own, result, x.dtype()); });
}

Array Exchange::broadcast(const Array& x, int root) const {
  return run(
      x, x.shape(),
      [&](const Buffer& own, Buffer& result) { communicator_->broadcast(own, result, root); },
      [&](auto own, auto result) {
        if (rank() == root) std::ranges::copy(own, result.begin());
        transport().broadcast(result, root);
      });
}

Array Exchange::stack(const Array& x) const {
  Shape shape = {world_size()};
  for (const std::int64_t extent : x.shape()) shape.push_back(extent);
  return run(
      x, shape, [&](const Buffer& own, Buffer& result) { communicator_->all_gather(own, result); },
      [](auto own, auto result) { transport().all_gather(own, result); });
}

Call prepare(Collective collective, const Array& x, std::int64_t argument) {
  sync({&x, 1}, Wait::no);
  return {.collective = collective,
          .dtype = x.dtype(),
          .is_on_gpu = x.device().is_cuda(),
          .argument = argument,
          .shape = x.shape()};
}

}  // namespace brazen::distributed
