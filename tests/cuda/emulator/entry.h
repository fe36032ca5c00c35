// How the emulated device calls a kernel that the host compiler has built.
#pragma once

#include "tests/cuda/emulator/threads.h"

#define __global__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __shared__ static __attribute__((section("shared_memory")))

extern "C" [[gnu::weak, gnu::visibility("hidden")]] char __start_shared_memory[],
    __stop_shared_memory[];

namespace brazen::emulator {

// What an earlier block left there could hide a missing barrier.
[[gnu::no_sanitize("address", "undefined")]] static void spoil_shared_memory() {
  for (volatile char* byte = __start_shared_memory; byte != __stop_shared_memory; ++byte)
    *byte = 0x5a;
}

template <class T>
constexpr short kParameter = __is_class(T) ? -short{sizeof(T)} : short{sizeof(T)};
template <class T>
inline constexpr short kParameter<T*> = -8;

template <auto kKernel, bool kIsGenerated = true>
struct Caller;

template <class... Parameters, void (*kKernel)(Parameters...), bool kIsGenerated>
struct Caller<kKernel, kIsGenerated> {
  static constexpr short kParameters[] = {kParameter<Parameters>..., 0};

  template <class T>
  static const T& next(const char*& bytes) {
    bytes += padded(sizeof(T));
    return *reinterpret_cast<const T*>(bytes - padded(sizeof(T)));
  }
  // A braced list, unlike a call, takes its values in order.
  struct Call {
    Call(Parameters... arguments) { kKernel(arguments...); }  // NOLINT(*-explicit-*)
  };
  static void run([[maybe_unused]] const char* bytes) { Call{next<Parameters>(bytes)...}; }

  static constexpr Entry kEntry = {run, spoil_shared_memory, kParameters, kIsGenerated};
};

}  // namespace brazen::emulator
