#include "kernels/devices.h"

#include <cstring>

#include "kernels/cpu/allocator.h"
#include "kernels/cuda/gpu.h"

namespace brazen {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): between two GPUs, the values go by way of the host.
void copy_across(Buffer& to, const BufferRef& from) {
  if (to.device() == from->device()) return copy_bytes(to, *from, from->bytes());
  if (!to.device().is_cuda())
    return cuda::gpu(from->device()).staging.download(to.data(), from->data(), from->bytes());
  const BufferRef host = from->device().is_cuda() ? transfer(from, DeviceId::cpu()) : from;
  cuda::gpu(to.device()).staging.upload(to.data(), host->data(), host->bytes());
}

BufferRef existing_copy(const BufferRef& source, DeviceId id) {
  return source->device() == id || source->bytes() == 0 ? source : source->find_mirror(id);
}

}  // namespace

Device& device(DeviceId id) {
  if (id.is_cuda()) return cuda::gpu(id).memory;
  return cpu::device();
}

BufferRef transfer(const BufferRef& source, DeviceId id) {  // NOLINT(misc-no-recursion)
  if (source->sharing() == Sharing::none) {
    if (BufferRef existing = existing_copy(source, id)) return existing;
  }
  auto copy = std::make_shared<Buffer>(device(id), source->bytes());
  copy_across(*copy, source);
  return copy;
}

BufferRef mirror(const BufferRef& source, DeviceId id) {
  if (BufferRef existing = existing_copy(source, id)) {
    if (source->sharing() != Sharing::none && existing != source) copy_across(*existing, source);
    return existing;
  }
  BufferRef copy = transfer(source, id);
  copy->set_sharing(source->sharing());  // so that nothing is kept of it either
  source->add_mirror(copy);
  return copy;
}

void copy_bytes(Buffer& to, const Buffer& from, std::size_t bytes) {
  if (bytes == 0) return;
  if (to.device().is_cuda())
    return cuda::gpu(to.device()).stream.copy(to.data(), from.data(), bytes);
  std::memcpy(to.data(), from.data(), bytes);
}

void empty_device_caches() {
  cpu::device().empty_cache();
  for (cuda::Gpu* gpu : cuda::gpus_in_use()) gpu->memory.empty_cache();
}

}  // namespace brazen
