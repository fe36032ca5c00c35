#include "kernels/devices.h"

#include <cstring>

#include "kernels/cpu/allocator.h"
#include "kernels/cuda/gpu.h"

namespace brazen {
namespace {

BufferRef existing_copy(const BufferRef& source, DeviceId id) {
  return source->device() == id || source->bytes() == 0 ? source : source->find_mirror(id);
}

}  // namespace

Device& device(DeviceId id) {
  if (id.is_cuda()) return cuda::gpu(id).memory;
  return cpu::device();
}

BufferRef transfer(const BufferRef& source, DeviceId id) {
  if (BufferRef existing = existing_copy(source, id)) return existing;
  auto copy = std::make_shared<Buffer>(device(id), source->bytes());
  if (id.is_cuda()) {
    const BufferRef host = transfer(source, DeviceId::cpu());
    cuda::gpu(id).staging.upload(copy->data(), host->data(), host->bytes());
  } else {
    cuda::gpu(source->device()).staging.download(copy->data(), source->data(), source->bytes());
  }
  return copy;
}

BufferRef mirror(const BufferRef& source, DeviceId id) {
  if (BufferRef existing = existing_copy(source, id)) return existing;
  BufferRef copy = transfer(source, id);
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
