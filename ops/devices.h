// Choosing where arrays are. The flag use_cuda does that for most programs.
#pragma once

#include <string>

#include "core/array.h"
#include "ops/operand.h"

namespace brazen {

// Opens the device, or throws a DeviceError that says what is missing and how to get it. Otherwise
// that happens when the device is first needed.
void open_device(DeviceId device);

// Whether the GPU of the flag device_id can be used.
bool has_cuda();

// How many GPUs the driver lists, or 0 without one. It opens none of them.
int gpu_count();

// Such as "NVIDIA H100 80GB HBM3".
std::string device_name(DeviceId device);

// The values of x on that device. Ops that read the result run there too, whatever the flags say.
// If the device is not that of x, x is evaluated and copied now.
Array to_device(const Operand& x, DeviceId device);

}  // namespace brazen
