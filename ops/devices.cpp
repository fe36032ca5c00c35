#include "ops/devices.h"

#include <algorithm>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/libraries.h"
#include "kernels/devices.h"
#include "ops/recording.h"

namespace brazen {

void open_device(DeviceId id) { device(id); }

bool has_cuda() try {
  open_device(DeviceId::cuda(flags().device_id));
  return true;
} catch (const DeviceError&) {
  return false;
}

int gpu_count() try {
  return std::min(cuda::driver().device_count, DeviceId::kMaxGpus);
} catch (const DeviceError&) {
  return 0;
}

std::string device_name(DeviceId device) {
  return device.is_cuda() ? cuda::gpu(device).properties.name : "CPU";
}

Array to_device(const Operand& x, DeviceId device) {
  const Recording recording("to_device", x.site());
  open_device(device);
  const Array source(x.is_scalar() ? x.node() : x.array().share_node());
  const bool is_there = source.device() == device && !source.node()->is_stored();
  if (!is_there) sync({&source, 1}, Wait::no);
  NodeRef node = nodes::identity(source.share_node());
  if (!is_there && !node->is_stored()) store(*node, transfer(source.node()->value, device));
  node->device = device;
  node->is_placed = true;
  return recording.finish(std::move(node));
}

}  // namespace brazen
