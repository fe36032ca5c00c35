// What is the same for every device: its memory, and moving values to it.
#pragma once

#include "core/buffer.h"

namespace brazen {

// Throws DeviceError if the device cannot be used, as do the next two.
Device& device(DeviceId id);

// The values on that device: `source` itself, one of its mirrors, or a new copy. A copy to the host
// is finished on return, and one to a GPU comes before any later work there. Memory that another
// library can change is always copied.
BufferRef transfer(const BufferRef& source, DeviceId id);
// The same, but `source` keeps a new copy as a mirror. Shared memory serves on its own device, and
// its mirror is filled again at each call.
BufferRef mirror(const BufferRef& source, DeviceId id);

// Within one device. On a GPU it is queued.
void copy_bytes(Buffer& to, const Buffer& from, std::size_t bytes);

// Frees the pooled memory of every device that is in use.
void empty_device_caches();

}  // namespace brazen
