// What the driver does for the exchange of arrays with other libraries.
#pragma once

#include "kernels/cuda/stream.h"

namespace brazen::cuda {

// Work that is queued on `later` from now on waits for what is already queued on `earlier`. Both
// are streams of the same GPU as `own`, or the driver's names for its default streams.
void order_streams(Stream& own, Handle earlier, Handle later);

// Throws DeviceError if the driver does not know the address.
DeviceId gpu_of(const void* address);

}  // namespace brazen::cuda
