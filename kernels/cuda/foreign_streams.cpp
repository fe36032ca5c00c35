#include "kernels/cuda/foreign_streams.h"

#include <dlfcn.h>

#include <array>
#include <mutex>
#include <string>

#include "core/error.h"

namespace brazen::cuda {
namespace {

constexpr int kDeviceOfPointer = 9;  // CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL

// Only a program that exchanges arrays needs these.
template <class... Parameters>
Status call_driver(const char* symbol, Parameters... arguments) {
  driver();
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  auto* function = reinterpret_cast<Status (*)(Parameters...)>(dlsym(library, symbol));
  if (function == nullptr) throw DeviceError(std::string("the driver has no ") + symbol);
  return function(arguments...);
}

}  // namespace

void order_streams(Stream& own, Handle earlier, Handle later) {
  constexpr std::string_view kAction = "ordering its work with another stream";
  // A wait takes what the event has recorded by then, so one event serves a GPU.
  static constinit std::mutex mutex;
  static constinit std::array<Handle, DeviceId::kMaxGpus> events{};
  const std::lock_guard lock(mutex);
  const Stream::Scope scope(own);
  Handle& event = events[own.id().index()];
  if (event == nullptr) own.check(own.api.cuEventCreate(&event, kEventWithoutTiming), kAction);
  own.check(own.api.cuEventRecord(event, earlier), kAction);
  own.check(call_driver("cuStreamWaitEvent", later, event, 0U), kAction);
}

DeviceId gpu_of(const void* address) {
  int index = 0;
  const Status status = call_driver("cuPointerGetAttribute", static_cast<void*>(&index),
                                    kDeviceOfPointer, reinterpret_cast<Address>(address));
  if (status != kSuccess) {
    throw DeviceError("the array's address is on no GPU: " + describe(driver(), status));
  }
  return DeviceId::cuda(index);
}

}  // namespace brazen::cuda
